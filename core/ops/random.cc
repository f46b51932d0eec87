// The ops that make random numbers from a seed and a position in its stream.

#include "core/ops/random.h"

#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/checks.h"
#include "core/ops/dtypes.h"
#include "core/ops/random_draws.h"
#include "core/ops/random_samplers.h"

namespace sw {
namespace {

using absl::int128;
using ir::Value;

// The places of the parameters that all of these ops have.
enum Place : uint8_t { kShape, kSeed, kFirst, kSecond, kOffset, kDType };

// The same call as if it had a second parameter, for a distribution that has only one.
template <Tensor (*kBuild)(const OpCall&)>
Tensor WithOneParameter(const OpCall& call) {
  std::vector<Argument> arguments(call.arguments.begin(), call.arguments.end());
  arguments.emplace(arguments.begin() + kSecond);
  return kBuild({.graph = call.graph, .arguments = arguments});
}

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

// The lowest or the highest integer, in `type`, from a number or an array. `excess` is 1
// for a bound that is itself left out.
Input IntegerBound(const OpCall& call, Place place, int excess, DType type) {
  const auto* tensor = std::get_if<Tensor>(&call.operand(place));
  if (tensor == nullptr) {
    const int128 bound = BoundOf(call, place) - excess;
    if (!InRangeOf(type, bound))
      Fail(SW_OVERFLOW, "the bound ", bound, " does not fit ", Name(type));
    return Wrapped(bound, type);
  }
  if (!IsInteger(tensor->dtype)) Fail(SW_WRONG_TYPE, "low and high must be integers");
  const DType own = AccumulatorType(tensor->dtype);
  const int128 least = std::max<int128>(int128{MinOf(type)} + excess, MinOf(own));
  const int128 most = std::min<int128>(int128{MaxOf(type)} + excess, MaxOf(own));
  Require(
      call.graph,
      Compute(call.graph, DType::kBool, {{*tensor, own}, Wrapped(least, own), Wrapped(most, own)},
              [](E x) { return (x[1] <= x[0]) & (x[0] <= x[2]); }),
      absl::StrCat("an integer parameter of a random draw does not fit ", Name(type)));
  const Input bounds = {BroadcastView(*tensor, call.get<Dims>(kShape)), type};
  return AsIs(
      Compute(call.graph, type, {bounds, Wrapped(excess, type)}, [](E x) { return x[0] - x[1]; }));
}

Tensor IntegersWithinArrays(const OpCall& call, DType dtype, bool has_endpoint) {
  Graph& graph = call.graph;
  const Input lowest = IntegerBound(call, kFirst, 0, dtype);
  const Input highest = IntegerBound(call, kSecond, has_endpoint ? 0 : 1, dtype);
  Require(graph, Compute(graph, DType::kBool, {lowest, highest}, [](E x) { return x[0] <= x[1]; }),
          "random_integers: there are no integers from low to high");
  const DType type = Bits(dtype) == 64 ? DType::kUint64 : DType::kUint32;
  const auto widened = [&](const Input& bound) {
    return Input{Compute(graph, dtype, {bound}, [](E x) { return x[0]; }), type};
  };
  const Tensor count = Compute(graph, type, {widened(lowest), widened(highest)},
                               [](E x) { return x[1] - x[0] + x[0].Like(1); });
  const Tensor drawn = Compute(graph, type, {SeedOf(call), PositionsOf(call), AsIs(count)},
                               DrawBelow, 3 * kCostOfRandomBlock);
  return Compute(graph, dtype, {{drawn, dtype}, lowest}, [](E x) { return x[0] + x[1]; });
}

Tensor Integers(const OpCall& call) {
  const DType dtype = call.option<DType>(kDType).value_or(call.graph.device().DefaultInteger());
  if (!IsInteger(dtype)) Fail(SW_WRONG_TYPE, "needs an integer dtype, not ", Name(dtype));
  const bool has_endpoint = call.option<bool>(call.arguments.size() - 1).value_or(false);
  if (std::holds_alternative<Tensor>(call.operand(kFirst)) ||
      std::holds_alternative<Tensor>(call.operand(kSecond))) {
    return IntegersWithinArrays(call, dtype, has_endpoint);
  }
  for (const auto& [bound, name] : {std::pair(kFirst, "low"), std::pair(kSecond, "high")}) {
    // A bool here was meant for another parameter.
    if (std::holds_alternative<bool>(std::get<Scalar>(call.operand(bound)))) {
      Fail(SW_WRONG_TYPE, "argument '", name, "' must be an integer, not a bool");
    }
  }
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

// As RealArgument, for a parameter that must lie from 0 to `most`.
Input BoundedArgument(const OpCall& call, Place place, DType type, double most,
                      std::string message) {
  const Input argument = RealArgument(call, place, true, type);
  const Operand given = call.option<Operand>(place).value_or(true);
  const Input unrepeated = std::holds_alternative<Tensor>(given) ? Input{given, type} : argument;
  Require(call.graph,
          Compute(call.graph, DType::kBool, {unrepeated, Varying(most, type)},
                  [](E x) { return (x[0] >= x[0].Like(0)) & (x[0] <= x[1]); }),
          std::move(message));
  return argument;
}

Tensor Gamma(const OpCall& call) {
  const DType dtype = FloatTypeOf(call);
  const DType type = ComputedAs(dtype);
  const double most = type == DType::kFloat32 ? std::numeric_limits<float>::max()
                                              : std::numeric_limits<double>::max();
  const Input alpha = BoundedArgument(call, kFirst, type, most,
                                      "random_gamma: alpha must be finite and not negative");
  const bool gives_log = call.option<bool>(kSecond).value_or(false);
  return Compute(call.graph, dtype, {SeedOf(call), PositionsOf(call), alpha},
                 gives_log ? DrawLogGamma : DrawGamma, kCostOfRejection);
}

DType CountTypeOf(const OpCall& call) {
  const DType dtype = call.option<DType>(kDType).value_or(call.graph.device().DefaultInteger());
  if (dtype != DType::kInt32 && dtype != DType::kInt64) {
    Fail(SW_WRONG_TYPE, "needs int32 or int64, not ", Name(dtype));
  }
  return dtype;
}

template <Value (*kDraw)(E, DType)>
Tensor DrawCounts(const OpCall& call, const Input& parameters) {
  const DType dtype = CountTypeOf(call);
  const ElementFunction narrow = [](E x) { return kDraw(x, DType::kInt32); };
  const ElementFunction wide = [](E x) { return kDraw(x, DType::kInt64); };
  return Compute(call.graph, dtype, {SeedOf(call), PositionsOf(call), parameters},
                 dtype == DType::kInt32 ? narrow : wide, kCostOfRejection);
}

Tensor Poisson(const OpCall& call) {
  const DType dtype = CountTypeOf(call);
  const DType type = call.graph.device().DefaultFloat();
  const double end = std::ldexp(1.0, Bits(dtype) - 1);
  const double most = end - std::max(10 * std::sqrt(end), std::ldexp(end, -FractionBits(type)));
  const Input rate = BoundedArgument(
      call, kFirst, type, most,
      absl::StrCat("random_poisson: rate must not be negative or NaN, and its counts must fit ",
                   Name(dtype)));
  return DrawCounts<DrawPoisson>(call, rate);
}

// Counts the rarer of the two outcomes.
Tensor Binomial(const OpCall& call) {
  Graph& graph = call.graph;
  const DType dtype = CountTypeOf(call);
  const DType type = graph.device().DefaultFloat();
  const Tensor n =
      Compute(graph, dtype, {IntegerBound(call, kFirst, 0, dtype)}, [](E x) { return x[0]; });
  Require(graph, Compute(graph, DType::kBool, {AsIs(n)}, [](E x) { return x[0] >= x[0].Like(0); }),
          "random_binomial: n must not be negative");
  const Input p = BoundedArgument(call, kSecond, type, 1, "random_binomial: p must be from 0 to 1");
  const Tensor both = Compute(graph, ComplexOf(type), {{n, type}, p},
                              [](E x) { return Value(x[0], Min(x[1], x[1].Like(1) - x[1])); });
  const Tensor rarer = DrawCounts<DrawBinomial>(call, AsIs(both));
  return Compute(graph, dtype, {AsIs(rarer), AsIs(n), p},
                 [](E x) { return Select(x[2] > x[2].Like(0.5), x[1] - x[0], x[0]); });
}

// A function for kernels, of a seed and a position.
ElementwiseOp KernelDraw(const char* name, DType dtype, ElementFunction draw) {
  const auto build = [=](Graph& graph, std::span<const Operand> operands, bool) -> Operand {
    const auto input = [&](size_t i, const char* parameter) -> Input {
      if (const auto value = IntegerArgument(operands[i], parameter)) {
        return Wrapped(*value, InRangeOf(DType::kUint32, *value) ? DType::kUint32 : DType::kUint64);
      }
      return {operands[i], AccumulatorType(std::get<Tensor>(operands[i]).dtype)};
    };
    return Compute(graph, dtype, {input(0, "seed"), input(1, "position")}, draw,
                   2 * kCostOfRandomBlock);
  };
  return {name, 2, Arithmetic::kOther, build};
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
      ParametersWith({"low", SW_PARAMETER_OPERAND}, {"high", SW_PARAMETER_OPERAND});
  parameters.push_back({"endpoint", SW_PARAMETER_BOOL, "False"});
  ops.push_back({"random_integers",
                 "Random integers from low up to high, which is among them if endpoint is true. "
                 "Element i depends only on the seed and on offset + i.",
                 std::move(parameters), Integers});
  ops.push_back(
      {"random_gamma",
       "Gamma-distributed random floats of scale 1, or their logarithms. Element i depends only "
       "on its alpha, on the seed and on offset + i.",
       ParametersWith({"alpha", SW_PARAMETER_OPERAND}, {"log", SW_PARAMETER_BOOL, "False"}),
       Gamma});
  parameters = ParametersWith({"rate", SW_PARAMETER_OPERAND}, {});
  parameters.erase(parameters.begin() + kSecond);
  ops.push_back(
      {"random_poisson",
       "Poisson-distributed random counts. Element i depends only on its rate, on the seed and "
       "on offset + i.",
       std::move(parameters), WithOneParameter<Poisson>});
  ops.push_back(
      {"random_binomial",
       "Random counts of successes in n trials of probability p. Element i depends only on its n "
       "and p, on the seed and on offset + i.",
       ParametersWith({"n", SW_PARAMETER_OPERAND}, {"p", SW_PARAMETER_OPERAND}), Binomial});
}

std::vector<ElementwiseOp> RandomKernelOps() {
  using enum DType;
  return {
      KernelDraw("draw_bits", kUint32,
                 [](E x) { return DrawBelow({x[0], x[1], x[0].builder().Number(kUint32, 0)}); }),
      KernelDraw("draw_uniform", kFloat32, [](E x) { return DrawFraction(x, kFloat32); }),
      KernelDraw("draw_uniform64", kFloat64, [](E x) { return DrawFraction(x, kFloat64); }),
      KernelDraw("draw_normal", kFloat32, [](E x) { return DrawNormal(x, kFloat32); }),
      KernelDraw("draw_normal64", kFloat64, [](E x) { return DrawNormal(x, kFloat64); }),
  };
}

}  // namespace sw
