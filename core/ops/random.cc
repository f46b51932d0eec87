// The ops that make random numbers from a seed and a position in its stream.

#include <limits>

#include "core/base/error.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/dtypes.h"
#include "core/ops/random_draws.h"

namespace sw {
namespace {

using absl::int128;
using ir::Value;

// The places of the parameters that all of these ops have.
enum Place : uint8_t { kShape, kSeed, kFirst, kSecond, kOffset, kDType };

// Nothing if it is an integer array of rank 0.
std::optional<int128> IntegerArgument(const Operand& operand, const char* name) {
  if (const auto* tensor = std::get_if<Tensor>(&operand)) {
    if (IsInteger(tensor->dtype) && tensor->layout.rank() == 0) return std::nullopt;
  } else if (const auto& scalar = std::get<Scalar>(operand);
             !std::holds_alternative<bool>(scalar)) {
    if (const std::optional<int128> value = ExactInteger(scalar)) return value;
  }
  Fail(SW_WRONG_TYPE, "argument '", name, "' must be an integer, or an integer array of rank 0");
}

Input SeedOf(const OpCall& call) {
  const std::optional<int128> seed = IntegerArgument(call.operand(kSeed), "seed");
  if (!seed) return {call.operand(kSeed), AccumulatorType(call.tensor(kSeed).dtype)};
  const bool is_narrow = !call.graph.device().int64 && InRangeOf(DType::kUint32, *seed);
  return Wrapped(*seed, is_narrow ? DType::kUint32 : DType::kUint64);
}

// Where each element of the result lies in the stream.
Input PositionsOf(const OpCall& call) {
  const Layout layout = NewLayout(call.get<Dims>(kShape));
  const Operand offset = call.option<Operand>(kOffset).value_or(int64_t{0});
  DType type = DType::kUint64;
  if (const std::optional<int128> first = IntegerArgument(offset, "offset")) {
    const int128 end = *first + layout.count();
    if (*first < 0 || end > int128{1} << 63) {
      Fail(SW_INVALID_ARGUMENT, "the offset cannot be negative, nor the stream go past 2^63");
    }
    if (InRangeOf(DType::kUint32, end)) type = DType::kUint32;
  }
  const Tensor indices = call.graph.Iota(layout.count()).WithLayout(layout);
  return AsIs(Compute(call.graph, type, {{indices, type}, {offset, type}},
                      [](E x) { return x[0] + x[1]; }));
}

DType FloatTypeOf(const OpCall& call) {
  const DType dtype = call.option<DType>(kDType).value_or(call.graph.device().DefaultFloat());
  if (!IsFloat(dtype)) Fail(SW_WRONG_TYPE, "needs a real float dtype, not ", Name(dtype));
  return dtype;
}

// A number, or an array that broadcasts to the result.
Input RealArgument(const OpCall& call, Place place, bool by_default, DType dtype) {
  const Operand operand = call.option<Operand>(place).value_or(by_default);
  const auto* tensor = std::get_if<Tensor>(&operand);
  if (tensor == nullptr) return InputAs(operand, dtype);
  CheckConvertible(tensor->dtype, dtype);
  return {BroadcastView(*tensor, call.get<Dims>(kShape)), dtype};
}

// From a fraction and the two bounds.
Value Between(E x) {
  const auto& [fraction, low, high] = x;
  const Value width = high - low;
  const Value overflows = width == width.Like(std::numeric_limits<double>::infinity());
  const Value value = Select(overflows, (low * (low.Like(1) - fraction)) + (high * fraction),
                             low + (width * fraction));
  return Select(value == high, low, value);
}

// Rounds down, so that each half float is as likely as the gap above it is wide.
template <DType kHalf>
Value HalfBetween(E x) {
  const Value value = Between(x);
  const Value nearest = Cast(value, kHalf);
  const Value one = nearest.Like(1);
  const Value lower = Select(value < value.Like(0), nearest + one, nearest - one);
  return Widen(Select(Widen(nearest, kHalf) > value, lower, nearest), kHalf);
}

// Floats of the type that the result is computed in.
template <Value (*kDraw)(E, DType)>
Input DrawFloats(const OpCall& call, int cost) {
  const DType type = ComputedAs(FloatTypeOf(call));
  const ElementFunction narrow = [](E x) { return kDraw(x, DType::kFloat32); };
  const ElementFunction wide = [](E x) { return kDraw(x, DType::kFloat64); };
  return AsIs(Compute(call.graph, type, {SeedOf(call), PositionsOf(call)},
                      type == DType::kFloat32 ? narrow : wide, cost));
}

Tensor Uniform(const OpCall& call) {
  const DType dtype = FloatTypeOf(call);
  ElementFunction between = Between;
  if (dtype == DType::kFloat16) between = HalfBetween<DType::kFloat16>;
  if (dtype == DType::kBfloat16) between = HalfBetween<DType::kBfloat16>;
  return Compute(
      call.graph, dtype,
      {DrawFloats<DrawFraction>(call, kCostOfRandomBlock), RealArgument(call, kFirst, false, dtype),
       RealArgument(call, kSecond, true, dtype)},
      between, 8);
}

Tensor Normal(const OpCall& call) {
  const DType dtype = FloatTypeOf(call);
  const DType type = ComputedAs(dtype);
  return Compute(
      call.graph, dtype,
      {DrawFloats<DrawNormal>(call, (type == DType::kFloat64 ? 4 : 2) * kCostOfRandomBlock),
       RealArgument(call, kFirst, false, type), RealArgument(call, kSecond, true, type)},
      [](E x) { return x[1] + (x[2] * x[0]); }, 2);
}

int128 BoundOf(const OpCall& call, Place place) {
  const std::optional<int128> bound = ExactInteger(std::get<Scalar>(call.operand(place)));
  if (!bound) Fail(SW_WRONG_TYPE, "low and high must be integers that fit 64 bits");
  return *bound;
}

Tensor Integers(const OpCall& call) {
  const DType dtype = call.option<DType>(kDType).value_or(call.graph.device().DefaultInteger());
  if (!IsInteger(dtype)) Fail(SW_WRONG_TYPE, "needs an integer dtype, not ", Name(dtype));
  const bool has_endpoint = call.option<bool>(call.arguments.size() - 1).value_or(false);
  const int128 lowest = BoundOf(call, kFirst);
  const int128 highest = BoundOf(call, kSecond) - (has_endpoint ? 0 : 1);
  if (highest < lowest) {
    Fail(SW_INVALID_ARGUMENT, "there are no integers from ", lowest, " to ", highest);
  }
  if (!InRangeOf(dtype, lowest) || !InRangeOf(dtype, highest)) {
    Fail(SW_OVERFLOW, "the integers from ", lowest, " to ", highest, " do not all fit ",
         Name(dtype));
  }
  const bool is_narrow = InRangeOf(DType::kUint32, highest - lowest);
  const DType type = is_narrow ? DType::kUint32 : DType::kUint64;
  const Tensor drawn = Compute(
      call.graph, type, {SeedOf(call), PositionsOf(call), Wrapped(highest - lowest + 1, type)},
      DrawBelow, (is_narrow ? 1 : 3) * kCostOfRandomBlock);
  return Compute(call.graph, dtype, {{drawn, dtype}, Wrapped(lowest, dtype)},
                 [](E x) { return x[0] + x[1]; });
}

std::vector<Parameter> ParametersWith(Parameter first, Parameter second) {
  return {kShapeParameter, KeywordOnly({"seed", SW_PARAMETER_OPERAND}), first,
          second,          {"offset", SW_PARAMETER_OPERAND, "0"},       kDTypeParameter,
          kDeviceParameter};
}

}  // namespace

void AddRandomOps(std::vector<Op>& ops) {
  ops.push_back(
      {"random_uniform",
       "Random floats from low up to but without high. Element i depends only on the seed and on "
       "offset + i.",
       ParametersWith({"low", SW_PARAMETER_OPERAND, "0.0"}, {"high", SW_PARAMETER_OPERAND, "1.0"}),
       Uniform});
  ops.push_back(
      {"random_normal",
       "Normally distributed random floats. Element i depends only on the seed and on offset + i.",
       ParametersWith({"mean", SW_PARAMETER_OPERAND, "0.0"}, {"std", SW_PARAMETER_OPERAND, "1.0"}),
       Normal});
  std::vector<Parameter> parameters =
      ParametersWith({"low", SW_PARAMETER_NUMBER}, {"high", SW_PARAMETER_NUMBER});
  parameters.push_back({"endpoint", SW_PARAMETER_BOOL, "False"});
  ops.push_back({"random_integers",
                 "Random integers from low up to high, which is among them if endpoint is true. "
                 "Element i depends only on the seed and on offset + i.",
                 std::move(parameters), Integers});
}

}  // namespace sw
