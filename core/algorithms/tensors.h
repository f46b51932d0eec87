// Short forms for the graph nodes that algorithms use all the time.
#pragma once

#include <initializer_list>

#include "core/compiler/graph.h"

namespace sw {

using E = const Elements&;

// An elementwise node of `dtype` whose operands, which must fit, are all converted to `as`.
Tensor Compute(Graph& graph, DType dtype, DType as, std::initializer_list<Operand> operands,
               ElementFunction function, int cost = 1);
// A new row-major array.
Tensor Filled(Graph& graph, const Dims& shape, DType dtype, const Scalar& value);

// Views where the strides allow, and otherwise copies.
Tensor Reshaped(Graph& graph, const Tensor& x, const Dims& shape);
Tensor Flattened(Graph& graph, const Tensor& x);

// x[start:stop]
Tensor Window(const Tensor& x, int64_t start, int64_t stop);
// The elements along an axis at a vector of positions, which are known to be in range.
Tensor Pick(Graph& graph, const Tensor& x, const Tensor& positions, int axis = 0);

}  // namespace sw
