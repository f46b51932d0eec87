// Stream compaction: finds the true elements of an array from a prefix sum of flags. It takes two
// steps, because the host must read the count before it can allocate the result.
//
//   flags 0 1 1 0 1    running 0 1 2 2 3    count 3    positions 1 2 4
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Vectors along an array's elements in row-major order.
struct Marks {
  Tensor flags;    // whether each is nonzero
  Tensor running;  // how many of them are, up to and including it
};

Marks Mark(Graph& graph, const Tensor& x);
// The number of true flags, of shape (1,) and the default integer dtype.
Tensor CountOf(Graph& graph, const Marks& marks);
// Where the true flags are, given their number.
Tensor PositionsOf(Graph& graph, const Marks& marks, int64_t count);
// Splits row-major positions within a shape into an index for each of its axes.
std::vector<Tensor> Unravel(Graph& graph, const Tensor& positions, DimSpan shape);

// For a vector of n elements, n + 1 bools: whether a run of equal elements ends before each.
// The first and the last are true.
Tensor RunEdges(Graph& graph, const Tensor& sorted);

}  // namespace sw
