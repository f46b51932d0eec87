// Binary search, as a node of a graph.
#pragma once

#include "core/compiler/graph.h"

namespace sw {

// For each of the values, how many elements of a vector of their dtype come before it in the order
// of sort.h; with `counts_equal`, how many do not come after it. The result is in range even if the
// vector is not sorted.
Tensor SearchSorted(Graph& graph, const Tensor& sorted, const Tensor& values, bool counts_equal);

}  // namespace sw
