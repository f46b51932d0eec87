// The stable sort of rows of unsigned keys, which the CPU and the GPUs each do in their own way.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/compiler/graph/graph.h"

namespace sw {

// Keys that differ, so that an element can be told from its key, but must sort as equal: the two
// zeros, and the NaNs. A key's rank is min(key == twin ? twin_rank : key, highest_rank).
struct Ties {
  uint64_t twin = 0;
  uint64_t twin_rank = 0;
  uint64_t highest_rank = ~uint64_t{0};
};

struct RowSort {
  // A dense temporary of uint32 or uint64 that may be overwritten, in which each row is contiguous.
  Tensor keys;
  int64_t length;  // of a row
  int key_bits;    // those above are 0
  // Whether the result is where in its row each key came from, in some integer dtype, rather than
  // the keys themselves. Then there are no ties.
  bool gives_positions;
  Ties ties;

  int64_t rows() const { return keys.layout.count() / length; }
};

// The result has the layout of the keys, which are not empty.
Tensor SortRowsOnHost(Graph& graph, const RowSort& sort);
Tensor SortRowsByMerging(Graph& graph, const RowSort& sort);
Tensor SortRowsByDigits(Graph& graph, const RowSort& sort);

// Which of the last two a GPU should use.
bool SuitsSortByDigits(const RowSort& sort, const DeviceTraits& device);

// Highway's quicksort, for the best instruction set of the CPU. It is compiled here for just these
// two types, since Highway's library of all of them is several times the size of ours.
void VectorSort(std::span<uint32_t> keys);
void VectorSort(std::span<uint64_t> keys);

// Where to take a sample's key number `i`, of one in each `step`. Without the jitter, a period in
// the keys could match the step.
constexpr uint64_t JitteredPosition(uint64_t i, uint64_t step) {
  return (i * step) + (((i * 0x9E3779B97F4A7C15) >> 32) % step);
}

}  // namespace sw
