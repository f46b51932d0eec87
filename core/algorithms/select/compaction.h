// Stream compaction: finds the true elements of an array from a prefix sum of flags. It takes two
// steps, because the host must read the count before it can allocate the result.
//
//   flags 0 1 1 0 1    running 0 1 2 2 3    count 3    positions 1 2 4
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Which of an array's elements are nonzero, in row-major order. Both vectors are packed, in a form
// that depends on the device (compaction_host.h, compaction_gpu.h), so only the functions here may
// read them.
struct Marks {
  Tensor flags;    // whether each is nonzero
  Tensor running;  // how many of them are, so far; the last is the total
};

Marks Mark(Graph& graph, const Tensor& x);
// The number of true flags, of shape (1,) and the default integer dtype.
Tensor CountOf(Graph& graph, const Marks& marks);
// Where the true flags are, given their number.
Tensor PositionsOf(Graph& graph, const Marks& marks, int64_t count);
// For each of the first flags, how many are true up to and including it.
Tensor RunningCounts(Graph& graph, const Marks& marks, int64_t length);

// A mask over the first axes of x, with `count` true elements.
struct LeadingMask {
  Marks marks;
  size_t rank;
  int64_t count;
};

// These do x[mask] and x[mask] = values without a list of positions. They decline if the device or
// the layout does not allow that, or the selection is empty. The values have x's dtype.
std::optional<Tensor> TryCompress(Graph& graph, const Tensor& x, const LeadingMask& mask);
bool TryExpand(Graph& graph, const Tensor& x, const LeadingMask& mask, const Tensor& values);

// Splits row-major positions within a shape into an index for each of its axes.
std::vector<Tensor> Unravel(Graph& graph, const Tensor& positions, DimSpan shape);

// For a vector of n elements, n + 1 bools: whether a run of equal elements ends before each.
// The first and the last are true.
Tensor RunEdges(Graph& graph, const Tensor& sorted);

}  // namespace sw
