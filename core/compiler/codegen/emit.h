// Turns a scheduled loop nest into a kernel: the IR that one work-item runs. The parallel loops
// become index arithmetic, and the extents become constants of the dispatch. In outline:
//
//   for i0 < 512:                  i = (first_group + group_id) * 1024 + local_id
//     t0 = s0[i0]          =>      if i < extent
//     t1 = exp(t0)                   x = load binding0 i
//     s1[i0] = t1                    store binding1 i exp(x)
#pragma once

#include "core/compiler/codegen/nest_writer.h"

namespace sw {

// Emits IR only for the first nest of each class (generic_nest.h).
Dispatch EmitKernel(const Graph& graph, LoopNest nest, Schedule schedule);

// EmitKernel chooses among these: one for each kind of nest, and one for a map with square tiles.
Dispatch EmitMap(const GenericNest& generic, std::span<const Storage> storages);
Dispatch EmitReduction(const GenericNest& generic, std::span<const Storage> storages);
Dispatch EmitRows(const GenericNest& generic, std::span<const Storage> storages);
Dispatch EmitTranspose(const GenericNest& generic, std::span<const Storage> storages);
Dispatch EmitHostTranspose(const GenericNest& generic, std::span<const Storage> storages);

}  // namespace sw
