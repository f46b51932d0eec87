// Small steps that many ops are made of.
#pragma once

#include <initializer_list>

#include "core/algorithms/tensors.h"
#include "core/compiler/graph/promotion.h"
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

// The tensor of a value. A number becomes an array of rank 0.
Tensor AsTensor(Graph& graph, const Operand& value);

// NumPy's safe cast. A device without float64 also promotes wide integers to float32, which is
// none.
bool CastsSafely(DType from, DType to, const DeviceTraits& device);

// Row-major. Fails if the shape is invalid.
Layout NewLayout(DimSpan shape);
// A view without the axes that have a bit in the mask, which all have extent 1.
Tensor WithoutAxes(const Tensor& x, uint32_t axes);
// A view that repeats x, and is read-only if it does.
Tensor BroadcastView(const Tensor& x, DimSpan shape);
// 0 to count - 1, followed by so many axes of extent 1.
Tensor Positions(Graph& graph, int64_t count, size_t later_axes = 0);

// Of a trace. A step takes a few kilobytes, so a body that never ends is refused long before memory
// runs out.
inline constexpr int64_t kMostTracedSteps = 250'000;
// For an op that takes a step for each of many things. A traced array takes no memory, so nothing
// else bounds their number: this fails at once if they would exceed the limit of a trace.
void CheckTracedSteps(const OpCall& call, int64_t steps);

// The ops that make evenly spaced numbers: arange and linspace.
void AddRangeOps(std::vector<Op>& ops);

// Joining and extending arrays, as steps of other ops.
//
// A new array, of the dtype that the pieces promote to. There is at least one piece.
Tensor Concatenate(Graph& graph, const Tensors& pieces, int64_t axis);

// The part of the table that reads arrays beyond their edges: roll and pad.
void AddEdgeOps(std::vector<Op>& ops);

}  // namespace sw
