// Order statistics by selection, in the order of sort.h. An element's rank is its position once its
// line is sorted.
//
// All of these find the elements of several ranks at once, in time proportional to the length. They
// sort instead where that is no more work: a line that fits one tile of local memory, and ranks so
// many that little would stay unsorted. So do complex numbers, which have no single key.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// From each row of a real matrix that is not empty, the elements of the given ranks. `ranks` has a
// row for each of those, or one for all, and its values are in range. `are_ascending` promises
// their order within each row, which spares a GPU sorting them.
Tensor OrderStatistics(Graph& graph, const Tensor& rows, const Tensor& ranks, bool are_ascending);

// A new array that has the element of each of the ranks at that position, with no greater one
// before it and no smaller one after it. The ranks are in range, ascending and distinct.
Tensor Partition(Graph& graph, const Tensor& x, int axis, DimSpan ranks);
// The positions of such an arrangement, in the default integer dtype.
Tensor ArgPartition(Graph& graph, const Tensor& x, int axis, DimSpan ranks);

// The positions of the `count` greatest or least real elements, from the most extreme on. Equal
// elements go by position.
Tensor ArgTop(Graph& graph, const Tensor& x, int axis, int64_t count, bool greatest);

}  // namespace sw
