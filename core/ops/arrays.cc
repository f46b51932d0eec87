// The ops that copy, convert and reshape an array.

#include "core/ops/arrays.h"

#include "core/base/error.h"
#include "core/compiler/graph/promotion.h"

namespace sw {
namespace {

Tensor CopyOf(Graph& graph, const Tensor& x) { return graph.Copy(x, DenseLike(x.layout)); }

Tensor Copy(const OpCall& call) {
  if (const auto* x = std::get_if<Tensor>(&call.operand(0))) return CopyOf(call.graph, *x);
  return AsTensor(call.graph, call.operand(0));
}

Tensor AsType(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const DType dtype = call.get<DType>(1);
  CheckConvertible(x.dtype, dtype);
  if (dtype != x.dtype) return Materialize(call.graph, x, dtype);
  return call.option<bool>(2).value_or(true) ? CopyOf(call.graph, x) : x;
}

Tensor ReshapeOp(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Dims& shape = call.get<Dims>(1);
  const std::optional<bool> copy = call.option<bool>(2);
  if (!copy.has_value()) return Reshaped(call.graph, x, shape);
  const Tensor source = *copy ? call.graph.Copy(x, Layout::RowMajor(x.shape())) : x;
  return source.WithLayout(Reshape(source.layout, shape));
}

Tensor PermuteDims(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  return x.WithLayout(Permute(x.layout, call.get<Dims>(1)));
}

Tensor BroadcastTo(const OpCall& call) { return BroadcastView(call.tensor(0), call.get<Dims>(1)); }

}  // namespace

Tensor AsTensor(Graph& graph, const Operand& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  return Materialize(graph, value, ResultType({&value, 1}, graph.device()));
}

bool CastsSafely(DType from, DType to, const DeviceTraits& device) {
  const bool rounds = IsInteger(from) && Bits(from) >= 32 && PartOf(to) == DType::kFloat32;
  return !rounds && Promote(from, to, device) == to;
}

Layout NewLayout(DimSpan shape) {
  CheckShape(shape, 1);
  return Layout::RowMajor(shape);
}

Tensor WithoutAxes(const Tensor& x, uint32_t axes) {
  Layout layout{.offset = x.layout.offset};
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    if (((axes >> axis) & 1) != 0) continue;
    layout.shape.push_back(x.shape()[axis]);
    layout.strides.push_back(x.layout.strides[axis]);
  }
  return x.WithLayout(std::move(layout));
}

Tensor BroadcastView(const Tensor& x, DimSpan shape) {
  CheckShape(shape, ItemSize(x.dtype));
  Tensor result = x.WithLayout(Broadcast(x.layout, shape));
  result.read_only = x.read_only || RepeatsElements(result.layout);
  return result;
}

Tensor Positions(Graph& graph, int64_t count, size_t later_axes) {
  Dims shape(later_axes + 1, 1);
  shape[0] = count;
  return graph.Iota(count).WithLayout(NewLayout(shape));
}

void CheckTracedSteps(const OpCall& call, int64_t steps) {
  if (call.is_traced && steps > kMostTracedSteps) {
    Fail(SW_INVALID_ARGUMENT, "its ", steps, " steps exceed a trace's limit of ", kMostTracedSteps);
  }
}

void AddArrayOps(std::vector<Op>& ops) {
  ops.push_back(Moving({"copy",
                        "A copy of x; with a destination, an assignment to it.",
                        {{"x", SW_PARAMETER_OPERAND}},
                        Copy,
                        Op::Kind::kAssignment}));
  ops.push_back(
      Moving({"astype",
              "x converted to a dtype. Floats saturate in integer dtypes, and NaN becomes 0.",
              {kArrayParameter,
               {"dtype", SW_PARAMETER_DTYPE},
               {"copy", SW_PARAMETER_BOOL, "True"},
               kDeviceParameter},
              AsType,
              Op::Kind::kConversion}));
  ops.push_back(Moving(
      {.name = "reshape",
       .summary =
           "x with another shape, in which one extent may be -1; a view where the strides allow.",
       .parameters = {kArrayParameter, kShapeParameter, {"copy", SW_PARAMETER_BOOL, "None"}},
       .build = ReshapeOp,
       .copies_if_it_must = true,
       .is_guard = true}));
  ops.push_back(Moving({"permute_dims",
                        "A view of x with its axes in another order.",
                        {kArrayParameter, {"axes", SW_PARAMETER_INTEGERS}},
                        PermuteDims}));
  ops.push_back(Moving({"broadcast_to",
                        "A view of x repeated to fill a shape.",
                        {kArrayParameter, kShapeParameter},
                        BroadcastTo}));
}

}  // namespace sw
