// Reductions as steps of other ops. Axes are masks with a bit for each.
#pragma once

#include "core/ops/op.h"

namespace sw {

inline constexpr Parameter kAxesParameter = {"axis", SW_PARAMETER_INTEGERS, "None"};
inline constexpr Parameter kKeepDimsParameter = {"keepdims", SW_PARAMETER_BOOL, "False"};

// Those that are named, or else all of them.
uint32_t AxesOrAll(const std::optional<Dims>& named, size_t rank);
// The shape with extent 1 along the axes.
Dims ReducedShape(DimSpan shape, uint32_t axes);
// How many elements each result stands for.
int64_t ReducedCount(DimSpan shape, uint32_t axes);
// The dtype of a sum or a product when none is named.
DType SumType(DType dtype, const DeviceTraits& device);

// Likewise, for a call whose first and third arguments are the array and an optional dtype.
DType TotalType(const OpCall& call);

// As Graph::Reduce, but also for empty axes and for products of inexact numbers. The axes stay,
// with extent 1; WithoutAxes drops them.
Tensor ReduceAxes(Graph& graph, DType dtype, const Input& input, uint32_t axes,
                  Reduction reduction);

}  // namespace sw
