// Sums of products, as nodes of a graph.
//
// Elements are converted to `dtype`, which is that of the result, a new array. Integers wrap, half
// types are multiplied and summed in float32, and for bools the sum is "or". The order of a sum
// depends on the arrays and the device alone, and a long one is cut to keep it accurate.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// The dtype in which a product is summed. Wrapping integer sums have the same bits whether signed
// or not, and bools are counted in floats, which never wrap to 0.
DType SummedAs(DType dtype);

// The sum of a * b along the axes, which stay with extent 1. The factors are broadcast against each
// other. The result's axes lie in memory in `order`, or else in row-major order.
Tensor Contract(Graph& graph, const Tensor& a, const Tensor& b, uint32_t axes, DType dtype,
                Dims order = {});

// From (..., m, k) and (..., k, n) to (..., m, n). The leading axes are broadcast.
Tensor MatrixProduct(Graph& graph, const Tensor& a, const Tensor& b, DType dtype);

// From (..., k) and (..., k) to (...). The leading axes are broadcast, and `a` is conjugated.
Tensor DotProduct(Graph& graph, const Tensor& a, const Tensor& b, DType dtype);

// The sum of x along the axes as a product, if the last node has made x by multiplying two arrays
// that are each broadcast, as in sum(a[:, :, None] * b, axis=1).
std::optional<Tensor> TrySumAsProduct(Graph& graph, const Tensor& x, uint32_t axes, DType dtype);

}  // namespace sw
