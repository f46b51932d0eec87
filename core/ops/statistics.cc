// Variances and differences.

#include "core/ops/statistics.h"

#include <limits>

#include "core/base/error.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/reductions.h"

namespace sw {
namespace {

using ir::Value;

// The sum of the squared distances of real numbers from their mean.
Tensor SquaredDeviations(Graph& graph, const Input& values, uint32_t axes, int64_t count) {
  const Tensor mean =
      graph.Reduce(values.as, values, axes, {.combine = ir::Op::kAdd, .averages = true});
  const Tensor distances =
      Compute(graph, values.as, {values, AsIs(mean)}, [](E x) { return x[0] - x[1]; });
  return CorrectedSquares(graph, distances, axes, Varying(static_cast<double>(count), values.as));
}

Tensor ComplexSquaredDeviations(Graph& graph, const Tensor& z, uint32_t axes, int64_t count) {
  const DType type = PartOf(z.dtype);
  const auto of_part = [&](ElementFunction part) {
    const Tensor values = Compute(graph, type, {AsIs(z)}, part, 0);
    return AsIs(SquaredDeviations(graph, AsIs(values), axes, count));
  };
  return Compute(
      graph, type,
      {of_part([](E x) { return x[0].real(); }), of_part([](E x) { return x[0].imaginary(); })},
      [](E x) { return x[0] + x[1]; });
}

// `finish` takes the sum of the squared deviations and the degrees of freedom.
Tensor Spread(const OpCall& call, ElementFunction finish) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  const uint32_t axes = AxesOrAll(call.option<Dims>(1), x.layout.rank());
  const uint32_t dropped = call.option<bool>(3).value_or(false) ? 0 : axes;
  const DType dtype = IsInexact(x.dtype) ? PartOf(x.dtype) : graph.device().DefaultFloat();
  const int64_t count = ReducedCount(x.shape(), axes);
  const double freedom = static_cast<double>(count) -
                         ToDouble(std::get<Scalar>(call.option<Operand>(2).value_or(0.0)));
  if (count == 0 || freedom <= 0) {
    return WithoutAxes(Filled(graph, std::numeric_limits<double>::quiet_NaN(), dtype,
                              NewLayout(ReducedShape(x.shape(), axes))),
                       dropped);
  }
  const Tensor squares = IsComplex(x.dtype)
                             ? ComplexSquaredDeviations(graph, x, axes, count)
                             : SquaredDeviations(graph, {x, ComputedAs(dtype)}, axes, count);
  return WithoutAxes(
      Compute(graph, dtype, {AsIs(squares), Varying(freedom, squares.dtype)}, finish, 8), dropped);
}

Tensor Variance(const OpCall& call) {
  return Spread(call, [](E x) { return x[0] / x[1]; });
}

Tensor StandardDeviation(const OpCall& call) {
  return Spread(call, [](E x) { return Sqrt(x[0] / x[1]); });
}

// x between what is to be prepended and appended. A number stands for one layer.
Tensor WithEnds(const OpCall& call, int axis) {
  std::vector<Operand> operands;
  for (const size_t i : {3, 0, 4}) {
    if (std::optional<Operand> operand = call.option<Operand>(i)) operands.push_back(*operand);
  }
  if (operands.size() == 1) return call.tensor(0);
  const DType dtype = ResultType(operands, call.graph.device());
  const Dims layer = ReducedShape(call.tensor(0).shape(), uint32_t{1} << axis);
  Tensors pieces;
  pieces.reserve(operands.size());
  for (const Operand& operand : operands) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    const bool is_number = tensor == nullptr || tensor->layout.rank() == 0;
    pieces.push_back(is_number ? Filled(call.graph, operand, dtype, NewLayout(layer)) : *tensor);
  }
  return Concatenate(call.graph, pieces, axis);
}

Tensor Diff(const OpCall& call) {
  const int axis =
      NormalizeAxis(call.option<int64_t>(2).value_or(-1), call.tensor(0).layout.rank());
  const int64_t order = call.option<int64_t>(1).value_or(1);
  if (order < 0) Fail(SW_INVALID_ARGUMENT, "n cannot be negative, but is ", order);
  Tensor values = WithEnds(call, axis);
  const int64_t extent = values.shape()[axis];
  if (order >= extent || values.layout.count() == 0) {
    const Dims shape = Sliced(values, axis, order, extent).shape();
    return call.graph.Temporary(values.dtype, NewLayout(shape));
  }
  CheckTracedSteps(call, order);
  for (int64_t i = 0; i < order; ++i) {
    values = Compute(call.graph, values.dtype,
                     {AsIs(Sliced(values, axis, 1, extent)), AsIs(Sliced(values, axis, 0, -1))},
                     [](E x) { return x[0].type() == DType::kBool ? x[0] ^ x[1] : x[0] - x[1]; });
  }
  return values;
}

}  // namespace

Tensor CorrectedSquares(Graph& graph, const Tensor& distances, uint32_t axes, const Input& count) {
  const auto sum = [&](const Tensor& x) {
    return AsIs(ReduceAxes(graph, x.dtype, AsIs(x), axes, {ir::Op::kAdd}));
  };
  const Tensor squared =
      Compute(graph, distances.dtype, {AsIs(distances)}, [](E x) { return x[0] * x[0]; });
  const auto correct = [](E x) {
    const Value squares = x[0];
    const Value excess = x[1] * (x[1] / x[2]);
    const Value overflowed = squares == squares.Like(std::numeric_limits<double>::infinity());
    return Select(overflowed, squares, Max(squares - excess, squares.Like(0)));
  };
  return Compute(graph, count.as, {sum(squared), sum(distances), count}, correct, 8);
}

void AddStatisticsOps(std::vector<Op>& ops) {
  const std::vector<Parameter> parameters = {kArrayParameter, kAxesParameter, kCorrectionParameter,
                                             kKeepDimsParameter};
  ops.push_back({"var",
                 "The variance along the axes: the sum of the squared distances from the mean, "
                 "divided by the count less the correction. NaN unless that is positive.",
                 parameters, Variance});
  ops.back().masking = Op::Masking::kReducesOtherAxes;
  ops.push_back({"std", "The standard deviation along the axes: the square root of var.",
                 parameters, StandardDeviation});
  ops.back().masking = Op::Masking::kReducesOtherAxes;
  ops.push_back({"diff",
                 "Each element less the one before it along an axis, n times over, after joining "
                 "prepend and append to x. For bools, whether the two differ.",
                 {kArrayParameter,
                  {"n", SW_PARAMETER_INTEGER, "1"},
                  {"axis", SW_PARAMETER_INTEGER, "-1"},
                  {"prepend", SW_PARAMETER_OPERAND, "None"},
                  {"append", SW_PARAMETER_OPERAND, "None"}},
                 Diff});
}

}  // namespace sw
