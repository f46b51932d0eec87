// The ops that create, copy and rearrange arrays.

#include "core/base/error.h"
#include "core/device/traits.h"
#include "core/ops/op.h"
#include "core/ops/promotion.h"

namespace sw {
namespace {

Layout NewLayout(const OpCall& call) {
  const Dims& shape = std::get<Dims>(call.arguments[0]);
  CheckShape(shape, 1);
  return Layout::RowMajor(shape);
}

Tensor CopyOf(Graph& graph, const Tensor& x) { return graph.Copy(x, DenseLike(x.layout)); }

Operand Copy(const OpCall& call) {
  if (const auto* x = std::get_if<Tensor>(&call.operand(0))) return CopyOf(call.graph, *x);
  return Materialize(call.graph, call.operand(0),
                     ResultType({&call.operand(0), 1}, call.graph.device()));
}

Operand AsType(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const DType dtype = std::get<DType>(call.arguments[1]);
  if (IsComplex(x.dtype) && !IsComplex(dtype) && dtype != DType::kBool) {
    Fail(SW_WRONG_TYPE, Name(x.dtype), " cannot become ", Name(dtype), "; take real or abs first");
  }
  if (dtype != x.dtype) return Materialize(call.graph, x, dtype);
  return call.option<bool>(2).value_or(true) ? CopyOf(call.graph, x) : x;
}

Operand Full(const OpCall& call) {
  const Operand& value = call.operand(1);
  const DType dtype = call.option<DType>(2).value_or(ResultType({&value, 1}, call.graph.device()));
  return call.graph.Copy(Materialize(call.graph, value, dtype), NewLayout(call));
}

DType NewDType(const OpCall& call) {
  return call.option<DType>(1).value_or(call.graph.device().DefaultFloat());
}

Operand Filled(const OpCall& call, bool value) {
  return call.graph.Copy(Materialize(call.graph, Scalar(value), NewDType(call)), NewLayout(call));
}

Operand ReshapeOp(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Dims& shape = std::get<Dims>(call.arguments[1]);
  const std::optional<bool> copy = call.option<bool>(2);
  const bool copies = copy.has_value() ? *copy : !TryReshape(x.layout, shape);
  const Tensor source = copies ? call.graph.Copy(x, Layout::RowMajor(x.shape())) : x;
  return source.WithLayout(Reshape(source.layout, shape));
}

Operand PermuteDims(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  return x.WithLayout(Permute(x.layout, std::get<Dims>(call.arguments[1])));
}

Operand BroadcastTo(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Dims& shape = std::get<Dims>(call.arguments[1]);
  CheckShape(shape, ItemSize(x.dtype));
  Tensor result = x.WithLayout(Broadcast(x.layout, shape));
  result.read_only = x.read_only || RepeatsElements(result.layout);
  return result;
}

}  // namespace

void AddArrayOps(std::vector<Op>& ops) {
  constexpr Parameter kArray = {"x", SW_PARAMETER_ARRAY};
  constexpr Parameter kShape = {"shape", SW_PARAMETER_INTEGERS};
  constexpr Parameter kDType = {"dtype", SW_PARAMETER_DTYPE, "None"};
  constexpr Parameter kDevice = {"device", SW_PARAMETER_DEVICE, "None"};
  ops.insert(
      ops.end(),
      {
          {"copy",
           "A copy of x; with a destination, an assignment to it.",
           {{"x", SW_PARAMETER_OPERAND}},
           Copy,
           Op::Kind::kAssignment},
          {"astype",
           "x converted to a dtype. Floats saturate in integer dtypes, and NaN becomes 0.",
           {kArray, {"dtype", SW_PARAMETER_DTYPE}, {"copy", SW_PARAMETER_BOOL, "True"}, kDevice},
           AsType,
           Op::Kind::kConversion},
          {"empty",
           "A new array with unspecified contents.",
           {kShape, kDType, kDevice},
           [](const OpCall& call) {
             return call.graph.Temporary(NewDType(call), NewLayout(call));
           }},
          {"zeros",
           "A new array of zeros.",
           {kShape, kDType, kDevice},
           [](const OpCall& call) { return Filled(call, false); }},
          {"ones",
           "A new array of ones.",
           {kShape, kDType, kDevice},
           [](const OpCall& call) { return Filled(call, true); }},
          {"full",
           "A new array with one value throughout.",
           {kShape, {"fill_value", SW_PARAMETER_OPERAND}, kDType, kDevice},
           Full},
          {"reshape",
           "x with another shape, in which one extent may be -1; a view where the strides allow.",
           {kArray, kShape, {"copy", SW_PARAMETER_BOOL, "None"}},
           ReshapeOp},
          {"permute_dims",
           "A view of x with its axes in another order.",
           {kArray, {"axes", SW_PARAMETER_INTEGERS}},
           PermuteDims},
          {"broadcast_to", "A view of x repeated to fill a shape.", {kArray, kShape}, BroadcastTo},
      });
}

}  // namespace sw
