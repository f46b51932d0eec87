// The reductions and running totals that leave out NaNs. Each is a map that fuses with a plain
// reduction or scan. A complex number is a NaN if either part is.

#include <limits>

#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/order_keys.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/reductions.h"
#include "core/ops/samples.h"
#include "core/ops/statistics.h"

namespace sw {
namespace {

using ir::Value;

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

// Builds another op, which has the same parameters, on another first argument.
Tensor BuildPlain(const char* name, OpCall call, const Tensor& x) {
  std::vector<Argument> arguments(call.arguments.begin(), call.arguments.end());
  arguments[0] = Operand(x);
  call.arguments = arguments;
  return std::get<Tensor>(FindOp(name).build(call).front());
}

template <int kIdentity>
Tensor WithNansAs(Graph& graph, const Tensor& x) {
  if (!IsInexact(x.dtype)) return x;
  return Compute(
      graph, x.dtype, ComputedAs(x.dtype), {x},
      [](E v) { return Select(IsNan(v[0]), v[0].Like(kIdentity), v[0]); }, 2);
}

template <int kIdentity>
Tensor NanTotal(const OpCall& call) {
  return BuildPlain(kIdentity == 0 ? "sum" : "prod", call,
                    WithNansAs<kIdentity>(call.graph, call.tensor(0)));
}

template <int kIdentity>
Tensor NanRunningTotal(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor x = call.option<int64_t>(1) ? call.tensor(0) : Flattened(graph, call.tensor(0));
  const std::array<Argument, 4> arguments = {Argument(), call.arguments[1], call.arguments[2]};
  return BuildPlain(kIdentity == 0 ? "cumulative_sum" : "cumulative_prod",
                    {graph, arguments, call.destination_dtype}, WithNansAs<kIdentity>(graph, x));
}

uint32_t AxesOf(const OpCall& call) {
  return AxesOrAll(call.option<Dims>(1), call.tensor(0).layout.rank());
}

// Drops the axes unless the last argument, keepdims, is true.
Tensor Kept(const OpCall& call, const Tensor& result, uint32_t axes) {
  const bool keeps_dims = call.option<bool>(call.arguments.size() - 1).value_or(false);
  return WithoutAxes(result, keeps_dims ? 0 : axes);
}

// Extremes are taken of keys: signed integers in the order of the floats. The NaNs of one sign lie
// beyond each infinity, and adding an offset wraps them all around to the end that never wins. So
// one pass is enough, and the result turns back into a NaN only if there was nothing else.
template <ir::Op kExtreme>
Value KeyOffset(Value key) {
  const double nans = Bits(key.type()) == 32 ? 0x1p23 - 1 : 0x1p52 - 1;
  return key.Like(kExtreme == ir::Op::kMax ? nans : -nans);
}

template <ir::Op kExtreme>
Value ToKey(E x) {
  const Value key = FlipNegatives(Bitcast(x[0], SignedOfBits(Bits(x[0].type()))));
  return key + KeyOffset<kExtreme>(key);
}

template <ir::Op kExtreme>
Value FromKey(E x) {
  const DType type = Bits(x[0].type()) == 32 ? DType::kFloat32 : DType::kFloat64;
  return Bitcast(FlipNegatives(x[0] - KeyOffset<kExtreme>(x[0])), type);
}

// The first of equal elements must win, so here the zeros have one key, and so have the NaNs.
template <ir::Op kExtreme>
Value ToKeyWithTies(E x) {
  const DType type = SignedOfBits(Bits(x[0].type()));
  const Value bits = Bitcast(x[0], type);
  const Value highest = bits.builder().Constant(type, MaxOf(type));
  const Value key = Select(bits < bits.Like(0), -(bits & highest), bits);
  return Select(IsNan(x[0]), kExtreme == ir::Op::kMin ? highest : -highest, key);
}

Tensor KeysOf(Graph& graph, const Tensor& x, ElementFunction to_key) {
  const DType type = ComputedAs(x.dtype);
  return Compute(graph, SignedOfBits(Bits(type)), type, {x}, to_key, 5);
}

template <ir::Op kExtreme>
Tensor NanExtreme(const OpCall& call) {
  const char* plain = kExtreme == ir::Op::kMin ? "min" : "max";
  const Tensor& x = call.tensor(0);
  if (!IsFloat(x.dtype)) return BuildPlain(plain, call, x);
  const Tensor keys = BuildPlain(plain, call, KeysOf(call.graph, x, ToKey<kExtreme>));
  return Compute(call.graph, x.dtype, {AsIs(keys)}, FromKey<kExtreme>, 5);
}

template <ir::Op kExtreme>
Tensor NanPosition(const OpCall& call) {
  Graph& graph = call.graph;
  const std::optional<int64_t> named = call.option<int64_t>(1);
  const size_t rank = call.tensor(0).layout.rank();
  const int axis = named ? NormalizeAxis(*named, rank) : 0;
  const Tensor x = named ? call.tensor(0) : Flattened(graph, call.tensor(0));
  CheckOrdered(x.dtype);
  const Tensor keys = IsFloat(x.dtype) ? KeysOf(graph, x, ToKeyWithTies<kExtreme>) : x;
  const uint32_t axes = uint32_t{1} << axis;
  const Tensor positions = ReduceAxes(graph, graph.device().DefaultInteger(), AsIs(keys), axes,
                                      {.combine = kExtreme, .finds_position = true});
  if (IsFloat(x.dtype)) {
    const Tensor is_nan =
        Compute(graph, DType::kInt32, ComputedAs(x.dtype), {TakeAlong(graph, x, positions, axis)},
                [](E v) { return IsNan(v[0]); });
    RefuseOnDevice(graph, is_nan, {"a slice has nothing but NaNs, so it has no extreme"});
  }
  if (named) return Kept(call, positions, axes);
  return Kept(call, Reshaped(graph, positions, Dims(rank, 1)), AxesOrAll({}, rank));
}

// The real numbers that a mean or a variance is made of: the elements, or each of their parts.
// Both parts are NaN if either is.
Tensors RealParts(Graph& graph, const Tensor& x) {
  if (!IsComplex(x.dtype)) return {x};
  const auto part = [&](ElementFunction function) {
    return Compute(graph, PartOf(x.dtype), {AsIs(x)}, function, 2);
  };
  return {part([](E z) { return Select(IsNan(z[0].imaginary()), z[0].imaginary(), z[0].real()); }),
          part([](E z) { return Select(IsNan(z[0].real()), z[0].real(), z[0].imaginary()); })};
}

struct Mean {
  Tensor value;
  Tensor count;
};

// Of the elements that are not NaN. Their sum and their count take one pass, as a tuple reduction.
Mean MeanOf(Graph& graph, const Input& values, uint32_t axes) {
  const auto sum = [&](ElementFunction term) {
    const Tensor terms = Compute(graph, values.as, {values}, term, 2);
    return ReduceAxes(graph, values.as, AsIs(terms), axes, {ir::Op::kAdd});
  };
  const Tensor total = sum([](E x) { return Select(IsNan(x[0]), x[0].Like(0), x[0]); });
  const Tensor count = sum([](E x) { return Select(IsNan(x[0]), x[0].Like(0), x[0].Like(1)); });
  // Its cost keeps the division out of a pass over the elements.
  return {Compute(
              graph, values.as, {AsIs(total), AsIs(count)}, [](E v) { return v[0] / v[1]; }, 48),
          count};
}

Tensor NanMean(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  if (!IsInexact(x.dtype)) return BuildPlain("mean", call, x);
  const uint32_t axes = AxesOf(call);
  std::vector<Input> means;
  for (const Tensor& part : RealParts(graph, x)) {
    means.push_back(AsIs(MeanOf(graph, {part, ComputedAs(part.dtype)}, axes).value));
  }
  const ElementFunction of_parts = [](E v) { return Value(v[0], v[1]); };
  const ElementFunction of_real = [](E v) { return v[0]; };
  return Kept(call, graph.Map(x.dtype, means, IsComplex(x.dtype) ? of_parts : of_real, 0), axes);
}

struct Deviations {
  Tensor squares;  // their sum
  Tensor count;
};

Deviations DeviationsOf(Graph& graph, const Tensor& x, uint32_t axes) {
  const Input values = {x, ComputedAs(x.dtype)};
  const auto [mean, count] = MeanOf(graph, values, axes);
  const Tensor distances = Compute(
      graph, values.as, {values, AsIs(mean)},
      [](E v) { return Select(IsNan(v[0]), v[0].Like(0), v[0] - v[1]); }, 3);
  return {CorrectedSquares(graph, distances, axes, AsIs(count)), count};
}

template <bool kIsRoot>
Tensor NanSpread(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  if (!IsInexact(x.dtype)) return BuildPlain(kIsRoot ? "std" : "var", call, x);
  const uint32_t axes = AxesOf(call);
  const Tensors parts = RealParts(graph, x);
  auto [squares, count] = DeviationsOf(graph, parts[0], axes);
  if (parts.size() == 2) {
    squares = Compute(graph, squares.dtype, squares.dtype,
                      {squares, DeviationsOf(graph, parts[1], axes).squares},
                      [](E v) { return v[0] + v[1]; });
  }
  const double correction = ToDouble(std::get<Scalar>(call.option<Operand>(2).value_or(0.0)));
  const ElementFunction finish = [](E v) {
    const Value variance = Select(v[1] > v[2], v[0] / (v[1] - v[2]), v[0].Like(kNotANumber));
    return kIsRoot ? Sqrt(variance) : variance;
  };
  return Kept(call,
              Compute(graph, PartOf(x.dtype),
                      {AsIs(squares), AsIs(count), Varying(correction, count.dtype)}, finish, 8),
              axes);
}

}  // namespace

void AddNanOps(std::vector<Op>& ops) {
  using Parameters = std::vector<Parameter>;
  using enum ir::Op;
  constexpr Parameter kOneAxis = {"axis", SW_PARAMETER_INTEGER, "None"};
  const Parameters plain = {kArrayParameter, kAxesParameter, kKeepDimsParameter};
  const Parameters total = {kArrayParameter, kAxesParameter, kDTypeParameter, kKeepDimsParameter};
  const Parameters spread = {kArrayParameter, kAxesParameter, kCorrectionParameter,
                             kKeepDimsParameter};
  const Parameters position = {kArrayParameter, kOneAxis, kKeepDimsParameter};
  const Parameters running = {kArrayParameter, kOneAxis, kDTypeParameter};
  const auto add = [&](const char* name, const char* summary, const Parameters& parameters,
                       Tensor (*build)(const OpCall&)) {
    ops.push_back({name, summary, parameters, build});
  };
  add("nansum", "As sum, with NaNs taken as 0.", total, NanTotal<0>);
  add("nanprod", "As prod, with NaNs taken as 1.", total, NanTotal<1>);
  add("nanmin", "The smallest element that is not NaN; NaN if there is none.", plain,
      NanExtreme<kMin>);
  add("nanmax", "The largest element that is not NaN; NaN if there is none.", plain,
      NanExtreme<kMax>);
  add("nanmean", "The mean of the elements that are not NaN; NaN if there are none.", plain,
      NanMean);
  add("nanvar", "As var, of the elements that are not NaN.", spread, NanSpread<false>);
  add("nanstd", "As std, of the elements that are not NaN.", spread, NanSpread<true>);
  add("nanargmin", "Where the smallest element that is not NaN first is. Fails if there is none.",
      position, NanPosition<kMin>);
  add("nanargmax", "Where the largest element that is not NaN first is. Fails if there is none.",
      position, NanPosition<kMax>);
  add("nancumsum",
      "The running sum along an axis, or else of the flattened array, with NaNs taken as 0.",
      running, NanRunningTotal<0>);
  add("nancumprod",
      "The running product along an axis, or else of the flattened array, with NaNs taken as 1.",
      running, NanRunningTotal<1>);
}

}  // namespace sw
