// Small steps that many ops are made of.
#pragma once

#include <initializer_list>

#include "core/algorithms/tensors.h"
#include "core/ops/op.h"

namespace sw {

inline constexpr Parameter kArrayParameter = {"x", SW_PARAMETER_ARRAY};
inline constexpr Parameter kShapeParameter = {"shape", SW_PARAMETER_INTEGERS};
inline constexpr Parameter kDTypeParameter = {"dtype", SW_PARAMETER_DTYPE, "None"};
inline constexpr Parameter kDeviceParameter = {"device", SW_PARAMETER_DEVICE, "None"};

// An input that keeps its dtype.
inline Input AsIs(const Tensor& tensor) { return {tensor, tensor.dtype}; }
// A float input that is a constant of the dispatch, so that another value compiles nothing. A plain
// double would become part of the kernel.
inline Input Varying(double value, DType dtype) { return {Complex{value, 0}, dtype}; }

// Graph::Map, for inputs written in braces.
inline Tensor Compute(Graph& graph, DType dtype, std::initializer_list<Input> inputs,
                      ElementFunction function, int cost = 1) {
  return graph.Map(dtype, {inputs.begin(), inputs.size()}, function, cost);
}

// Fails if a conversion would drop imaginary parts.
void CheckConvertible(DType from, DType to);
// Row-major. Fails if the shape is invalid.
Layout NewLayout(DimSpan shape);
// A new array with a number, or another array, repeated throughout.
Tensor Filled(Graph& graph, const Operand& value, DType dtype, Layout dense_layout);
// A view without the axes that have a bit in the mask, which all have extent 1.
Tensor WithoutAxes(const Tensor& x, uint32_t axes);
// A view that repeats x, and is read-only if it does.
Tensor BroadcastView(const Tensor& x, DimSpan shape);
// 0 to count - 1, followed by so many axes of extent 1.
Tensor Positions(Graph& graph, int64_t count, size_t later_axes = 0);

}  // namespace sw
