// Selection in rows of unsigned keys, which the CPU and the GPUs each do in their own way.
//
// `keys` is a row-major temporary matrix of uint32 or uint64, whose dtype also holds its positions.
// `ranks` is a matrix of integers with a row for each row of keys, or one for all.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Whether the counters of so many ranks fit a GPU's local memory, and are fewer than a row's keys.
bool CanSelectByDigits(const DeviceTraits& device, int64_t length, int64_t rank_count);
// The keys of the ranks, which ascend in each row. The bits from `key_bits` on are 0.
Tensor SelectByDigits(Graph& graph, const Tensor& keys, int key_bits, const Tensor& ranks);

// The keys of the ranks, which may be in any order.
Tensor SelectOnHost(Graph& graph, const Tensor& keys, const Tensor& ranks);
// Returns rows that are partitioned at the ranks, and overwrites `keys`.
Tensor PartitionRowsOnHost(Graph& graph, const Tensor& keys, const Tensor& ranks);

// The first `count` positions of a stable partition of each row by its ascending pivots: those of
// the keys below the first pivot, then of those equal to it, of those up to the next, and so on.
Tensor SplitPositionsOnHost(Graph& graph, const Tensor& keys, const Tensor& pivots, int64_t count);

}  // namespace sw
