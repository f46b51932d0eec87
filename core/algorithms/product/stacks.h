// Views of stacks of matrices, whose shape is (batch..., rows, columns).
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

inline DimSpan BatchOf(const Tensor& x) { return DimSpan(x.shape()).first(x.layout.rank() - 2); }

inline Dims Stacked(DimSpan batch, int64_t rows, int64_t columns) {
  Dims shape(batch.begin(), batch.end());
  shape.insert(shape.end(), {rows, columns});
  return shape;
}

inline Tensor WithBatch(const Tensor& x, DimSpan batch) {
  const Dims shape = Stacked(batch, x.shape()[x.layout.rank() - 2], x.shape().back());
  return x.WithLayout(Broadcast(x.layout, shape));
}

// Undoes the broadcasting of the batch.
inline Tensor DistinctMatrices(Tensor x) {
  for (size_t axis = 0; axis + 2 < x.layout.rank(); ++axis) {
    if (x.layout.strides[axis] == 0) x.layout.shape[axis] = 1;
  }
  return x;
}

}  // namespace sw
