// Stable sorting along an axis, as nodes of a graph.
//
// Every dtype has NumPy's order: -0 equals 0, NaNs equal each other and exceed every number, and
// complex numbers go by their real parts first. Equal elements keep their order, also when
// descending. Results are new arrays.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

Tensor Sort(Graph& graph, const Tensor& x, int axis, bool descending = false);
// Where each element of the sorted array comes from, in the default integer dtype.
Tensor ArgSort(Graph& graph, const Tensor& x, int axis, bool descending = false);

// Vectorised binary search, as NumPy's searchsorted. For each of the values, returns how many
// elements of `sorted`, a vector of the same dtype, come before it in the order above; with
// `counts_equal`, how many do not come after it. The result is in range even if the vector is not
// sorted.
Tensor SearchSorted(Graph& graph, const Tensor& sorted, const Tensor& values, bool counts_equal);

}  // namespace sw
