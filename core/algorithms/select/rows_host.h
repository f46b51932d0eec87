// Indexed writes and sums of whole rows on the CPU.
//
// Rows are taken in the order of their indices, so repeated indices need no sorting and no atomics.
// Each thread goes through all indices and takes those in its own range of positions.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Rows of a matrix, of which an array of indices chooses some, as in NumPy's matrix[indices].
// Negative indices count from the end, and one that is out of range chooses the last row.
struct IndexedRows {
  Tensor matrix;  // with no gaps in a row
  Tensor indices;
};

inline int64_t PositionWithin(int64_t extent, int64_t index) {
  if (static_cast<uint64_t>(index) < static_cast<uint64_t>(extent)) [[likely]]
    return index;
  return index < 0 && index >= -extent ? index + extent : extent - 1;
}

// Longer rows are better shared among threads by a kernel.
inline constexpr int64_t kMostRowBytes = 64 << 10;

// In both, `values` has a row for each index, in row-major order, and is not empty. Nothing is
// written unless the condition, of rank 0, holds.
void WriteRowsInTurn(Graph& graph, const IndexedRows& target, const Tensor& values,
                     const Tensor& condition);
// For aligned numbers other than halves.
void AddRowsInTurn(Graph& graph, const IndexedRows& target, const Tensor& values,
                   const Tensor& condition);

}  // namespace sw
