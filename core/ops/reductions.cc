// The ops that reduce an array along any of its axes.

#include <limits>

#include "core/base/error.h"
#include "core/device/traits.h"
#include "core/ops/op.h"
#include "core/ops/promotion.h"

namespace sw {
namespace {

struct Row {
  const char* name;
  const char* summary;
  Reduction reduction;

  bool is_sum() const { return reduction.combine == ir::Op::kAdd && !reduction.averages; }
};

constexpr auto kRows = std::to_array<Row>({
    {"sum", "The sum along the axes. Integers are summed in 64 bits.", {ir::Op::kAdd}},
    {"mean", "The arithmetic mean along the axes.", {.combine = ir::Op::kAdd, .averages = true}},
    {"min", "The smallest element along the axes; NaN if there is one.", {ir::Op::kMin}},
    {"max", "The largest element along the axes; NaN if there is one.", {ir::Op::kMax}},
    {"argmin",
     "Where the smallest element first is, counting row-major within the axes.",
     {.combine = ir::Op::kMin, .finds_position = true}},
    {"argmax",
     "Where the largest element first is, counting row-major within the axes.",
     {.combine = ir::Op::kMax, .finds_position = true}},
});

DType ElementType(const Row& row, const OpCall& call) {
  const DType dtype = call.tensor(0).dtype;
  const DeviceTraits& device = call.graph.device();
  if (row.reduction.averages) return IsFloat(dtype) ? dtype : device.DefaultFloat();
  if (!row.is_sum()) return dtype;
  if (const std::optional<DType> chosen = call.option<DType>(2)) {
    if (*chosen == DType::kBool) Fail(SW_WRONG_TYPE, "a sum cannot have dtype bool");
    return *chosen;
  }
  if (IsFloat(dtype)) return dtype;
  const DType widest = device.DefaultInteger();
  return IsUnsigned(dtype) ? UnsignedOfBits(Bits(widest)) : widest;
}

Operand Build(const Row& row, const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const std::optional<Dims> named = call.option<Dims>(1);
  const uint32_t axes = named ? AxisMask(*named, x.layout.rank())
                              : static_cast<uint32_t>((uint64_t{1} << x.layout.rank()) - 1);
  const bool keeps_dims = call.option<bool>(call.arguments.size() - 1).value_or(false);
  const Input input = InputAs(x, ElementType(row, call));
  const DType dtype =
      row.reduction.finds_position ? call.graph.device().DefaultInteger() : input.as;

  Dims shape;
  bool reduces_nothing = false;
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    const bool is_reduced = ((axes >> axis) & 1) != 0;
    reduces_nothing = reduces_nothing || (is_reduced && x.shape()[axis] == 0);
    if (!is_reduced || keeps_dims) shape.push_back(is_reduced ? 1 : x.shape()[axis]);
  }
  if (!reduces_nothing) {
    const Tensor result = call.graph.Reduce(dtype, input, axes, row.reduction);
    return result.WithLayout(Reshape(result.layout, shape));
  }
  if (row.reduction.combine != ir::Op::kAdd) {
    Fail(SW_INVALID_ARGUMENT, "not defined along an empty axis of shape ", ToString(x.shape()));
  }
  const Scalar fill = row.is_sum() ? Scalar(false) : std::numeric_limits<double>::quiet_NaN();
  return call.graph.Copy(Materialize(call.graph, fill, dtype), Layout::RowMajor(shape));
}

}  // namespace

void AddReductionOps(std::vector<Op>& ops) {
  for (const Row& row : kRows) {
    std::vector<Parameter> parameters = {{"x", SW_PARAMETER_ARRAY},
                                         {"axis", SW_PARAMETER_INTEGERS, "None"}};
    if (row.is_sum()) parameters.push_back({"dtype", SW_PARAMETER_DTYPE, "None"});
    parameters.push_back({"keepdims", SW_PARAMETER_BOOL, "False"});
    ops.push_back({row.name, row.summary, std::move(parameters),
                   [&row](const OpCall& call) { return Build(row, call); }});
  }
}

}  // namespace sw
