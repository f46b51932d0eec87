// The stable sort of rows of unsigned keys, which the CPU and the GPUs each do in their own way.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/compiler/graph/graph.h"

namespace sw {

// Describes the keys that must sort as equal although they differ: the two zeros, and the NaNs.
// They have to differ so that an element can be recovered from its key. Sorts compare ranks, and a
// key's rank is min(key == twin ? twin_rank : key, highest_rank).
struct Ties {
  uint64_t twin = 0;
  uint64_t twin_rank = 0;
  uint64_t highest_rank = ~uint64_t{0};
};

struct RowSort {
  // A dense temporary of uint32 or uint64 that may be overwritten, in which each row is contiguous.
  Tensor keys;
  int64_t length;  // of a row
  int key_bits;    // all higher bits are 0
  // Whether this is an argsort, whose result is each key's original position in its row, in some
  // integer dtype. The keys are then ranks already, and `ties` is unused.
  bool gives_positions;
  Ties ties;

  int64_t rows() const { return keys.layout.count() / length; }
};

// The result has the layout of the keys, which are not empty.
Tensor SortRows(Graph& graph, const RowSort& sort);
Tensor SortRowsOnHost(Graph& graph, const RowSort& sort);
Tensor SortRowsByMerging(Graph& graph, const RowSort& sort);
Tensor SortRowsByDigits(Graph& graph, const RowSort& sort);

// The longest row that the merge sort holds in one tile of local memory.
int64_t LongestRowOfOneTile(const RowSort& sort, const DeviceTraits& device);
// Whether a GPU has the workgroups and the local memory that the radix sort needs.
bool CanSortByDigits(const RowSort& sort, const DeviceTraits& device);
// Whether a GPU should use the radix sort (SortRowsByDigits) rather than the merge sort.
bool SuitsSortByDigits(const RowSort& sort, const DeviceTraits& device);

// Replaces each of the keys by the number of sorted keys below it. Both are new vectors of one
// dtype, which holds those numbers, and neither is empty.
void SearchKeysOnHost(Graph& graph, const Tensor& sorted, const Tensor& keys);

// Highway's quicksort, for the best instruction set of the CPU. It is compiled here for just these
// two types, since Highway's library of all of them is several times the size of ours.
void VectorSort(std::span<uint32_t> keys);
void VectorSort(std::span<uint64_t> keys);

// The position of key `i` of a sample that takes one key from every `step`. Without the jitter, a
// period in the keys could match the step.
constexpr uint64_t JitteredPosition(uint64_t i, uint64_t step) {
  return (i * step) + (((i * 0x9E3779B97F4A7C15) >> 32) % step);
}

}  // namespace sw
