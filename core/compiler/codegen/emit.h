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

Dispatch EmitKernel(const LoopNest& nest, const Schedule& schedule,
                    std::span<const Storage> storages);

// EmitKernel chooses among these: one for each kind of nest, and one for a map with square tiles.
Dispatch EmitMap(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages);
Dispatch EmitReduction(const LoopNest& nest, const Schedule& schedule,
                       std::span<const Storage> storages);
Dispatch EmitRows(const LoopNest& nest, const Schedule& schedule,
                  std::span<const Storage> storages);
Dispatch EmitTranspose(const LoopNest& nest, const Schedule& schedule,
                       std::span<const Storage> storages);

// Estimates the nest's running time, in nanoseconds on one CPU core.
double EstimateCost(const LoopNest& nest);

}  // namespace sw
