// Lets fusion see through a reshape that merges axes of expanded weights, as in
//
//   x @ (q.reshape(n, groups, size) * scales).reshape(n, k).T
//
// A loop along k would cross from one axis of the multiplication into the next, which fusion cannot
// map (fusion/mapping.h). The product can, by splitting its own axis in the same place.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

struct AxisCut {
  size_t axis;
  int64_t inner;  // the extent of its inner part
};

// The next cut that a factor needs, if recent nodes compute it from narrower elements.
std::optional<AxisCut> FindMergedAxes(const Graph& graph, const Tensor& factor);

}  // namespace sw
