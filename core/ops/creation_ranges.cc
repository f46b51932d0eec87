#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/error.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/dtypes.h"

namespace sw {
namespace {

using absl::int128;
using ir::Value;

struct Range {
  Scalar start;
  Scalar stop;
  Scalar step;
};

Range RangeOf(const OpCall& call) {
  const auto number = [&](size_t i) { return std::get<Scalar>(call.operand(i)); };
  const Scalar step = call.option<Operand>(2) ? number(2) : int64_t{1};
  if (ToDouble(step) == 0) Fail(SW_INVALID_ARGUMENT, "the step cannot be zero");
  if (call.option<Operand>(1)) return {number(0), number(1), step};
  return {int64_t{0}, number(0), step};
}

std::optional<int128> WholeNumber(const Scalar& scalar) {
  if (const std::optional<int128> exact = ExactInteger(scalar)) return exact;
  const double value = ToDouble(scalar);
  if (std::abs(value) > 0x1p64 || value != std::floor(value)) return std::nullopt;
  return int128(value);
}

int64_t LengthOf(const Range& range) {
  const std::optional<int128> start = ExactInteger(range.start);
  const std::optional<int128> stop = WholeNumber(range.stop);  // 2^64 arrives as a float
  const std::optional<int128> step = ExactInteger(range.step);
  const double distance = start && stop ? static_cast<double>(*stop - *start)
                                        : ToDouble(range.stop) - ToDouble(range.start);
  const double steps = distance / ToDouble(range.step);
  if (std::isnan(steps) || steps >= 0x1p62) {
    Fail(SW_INVALID_ARGUMENT, "cannot count from ", ToDouble(range.start), " to ",
         ToDouble(range.stop), " in steps of ", ToDouble(range.step));
  }
  if (distance == 0 || std::signbit(steps)) return 0;
  if (start && stop && step) {
    return static_cast<int64_t>((*stop - *start - (*step > 0 ? 1 : -1)) / *step) + 1;
  }
  return std::max<int64_t>(static_cast<int64_t>(std::ceil(steps)), 1);
}

Tensor Progression(Graph& graph, DType dtype, int64_t length, const Input& start,
                   const Input& step) {
  return Compute(
      graph, dtype, {start, step, {Positions(graph, length), start.as}},
      [](E x) { return x[0] + (x[2] * x[1]); }, 2);
}

// Counts in an integer dtype, where wrapping leaves exact whatever fits. Nothing if it does not.
std::optional<Tensor> TryCount(Graph& graph, DType dtype, DType integer_type, const Range& range,
                               int64_t length) {
  const std::optional<int128> start = WholeNumber(range.start);
  const std::optional<int128> step = WholeNumber(range.step);
  if (!start || !step || !InRangeOf(integer_type, *start) ||
      !InRangeOf(integer_type, *start + (*step * (length - 1)))) {
    return std::nullopt;
  }
  return Progression(graph, dtype, length, Wrapped(*start, integer_type),
                     Wrapped(*step, integer_type));
}

// As in NumPy, the first two numbers lose their fractions, and their difference is the step.
Range Truncated(const Range& range, int64_t length) {
  if (WholeNumber(range.start) && WholeNumber(range.step)) return range;
  const double start = ToDouble(range.start);
  const double second = length > 1 ? start + ToDouble(range.step) : start;
  return {std::trunc(start), range.stop, std::trunc(second) - std::trunc(start)};
}

Tensor Arange(const OpCall& call) {
  Graph& graph = call.graph;
  const Range range = RangeOf(call);
  const std::array<Operand, 4> numbers = {range.start, range.stop, range.step, int64_t{0}};
  const DType natural = ResultType(numbers, graph.device());
  const DType dtype = call.option<DType>(3).value_or(natural);
  if (dtype == DType::kBool) Fail(SW_WRONG_TYPE, "a range cannot have dtype bool");
  const int64_t length = LengthOf(range);
  if (length == 0) return graph.Temporary(dtype, NewLayout(Dims{0}));

  if (IsInteger(dtype) || IsInteger(natural)) {
    const DType integer_type = IsInteger(dtype) ? dtype : natural;
    if (auto counted = TryCount(graph, dtype, integer_type, Truncated(range, length), length)) {
      return *counted;
    }
  }
  const double start = ToDouble(range.start);
  double step = ToDouble(range.step);
  if (IsInteger(dtype)) {
    Fail(SW_OVERFLOW, "the numbers from ", start, " to ", ToDouble(range.stop), " in steps of ",
         step, " do not all fit ", Name(dtype));
  }
  const DType type = ComputedAs(PartOf(dtype));
  if (type == DType::kFloat64) step = (start + step) - start;  // which gives NumPy's bits
  return Progression(graph, dtype, length, Varying(start, type),
                     Varying(length > 1 ? step : 0, type));
}

// The arguments are the start and the stop, as one complex number; likewise the distances from the
// stop and from the start; and the sum of those.
Value Interpolate(E x) {
  const Value start = x[0].real();
  const Value stop = x[0].imaginary();
  const Value from_stop = x[1].real();
  const Value from_start = x[1].imaginary();
  const Value zero = start.Like(0);
  Value between;
  if (start.type() == DType::kFloat64) {
    between = start + (from_start * ((stop - start) / x[2]));  // which gives NumPy's bits
  } else {
    // NumPy has float64 to spare here. Measuring from the point that is nearest to zero keeps the
    // small elements accurate, and all of them in order.
    const Value low = Min(start, stop);
    const Value high = Max(start, stop);
    const Value base = Min(Max(zero, low), high);
    const Value sum = ((start - base) * from_stop) + ((stop - base) * from_start);
    between = Min(Max(base + (sum / x[2]), low), high);
  }
  return Select(from_start == zero, start, Select(from_stop == zero, stop, between));
}

// `ends` is as for Interpolate.
Tensor Subdivide(Graph& graph, const Tensor& ends, int64_t count, int64_t intervals) {
  const DType type = PartOf(ends.dtype);
  const DType index = IndexTypeFor(count);
  // Distances below 1 let no product overflow.
  const double unit =
      type == DType::kFloat64
          ? 1
          : std::ldexp(1.0, -static_cast<int>(std::bit_width(static_cast<uint64_t>(intervals))));
  const Tensor distances = Compute(
      graph, ends.dtype,
      {{Positions(graph, count, ends.layout.rank()), index},
       {intervals, index},
       Varying(unit, type)},
      [](E x) {
        return Value(Convert(x[1] - x[0], x[2].type()) * x[2], Convert(x[0], x[2].type()) * x[2]);
      },
      5);
  return Compute(
      graph, type,
      {AsIs(ends), AsIs(distances), Varying(static_cast<double>(intervals) * unit, type)},
      Interpolate, 16);
}

Tensor Linspace(const OpCall& call) {
  Graph& graph = call.graph;
  const int64_t count = call.get<int64_t>(2);
  if (count < 0) Fail(SW_INVALID_ARGUMENT, "num cannot be negative, but is ", count);
  const std::array<Operand, 3> numbers = {call.operand(0), call.operand(1), 0.0};
  const DType natural = ResultType(numbers, graph.device());
  const DType dtype = call.option<DType>(3).value_or(natural);
  if (dtype == DType::kBool) Fail(SW_WRONG_TYPE, "a range cannot have dtype bool");
  CheckConvertible(natural, dtype);

  const DType type = IsInteger(dtype) ? graph.device().DefaultFloat() : ComputedAs(dtype);
  const bool has_endpoint = call.option<bool>(5).value_or(true);
  const auto subdivide = [&](ElementFunction pair) {
    const Tensor ends =
        Compute(graph, ComplexOf(type), {{numbers[0], type}, {numbers[1], type}}, pair, 0);
    return Subdivide(graph, ends, count, has_endpoint && count > 0 ? count - 1 : count);
  };
  const Tensor real = subdivide([](E x) { return Value(x[0].real(), x[1].real()); });
  if (IsInteger(dtype)) return Compute(graph, dtype, {AsIs(real)}, [](E x) { return Floor(x[0]); });
  if (IsFloat(dtype)) return Converted(graph, real, dtype);
  const Tensor imaginary = subdivide([](E x) { return Value(x[0].imaginary(), x[1].imaginary()); });
  return Compute(graph, dtype, {AsIs(real), AsIs(imaginary)},
                 [](E x) { return Value(x[0], x[1]); });
}

}  // namespace

void AddRangeOps(std::vector<Op>& ops) {
  ops.push_back({"arange",
                 "The numbers from start up to but without stop, a step apart. With no stop, those "
                 "from 0 up to start.",
                 {{"start", SW_PARAMETER_NUMBER},
                  {"stop", SW_PARAMETER_NUMBER, "None"},
                  {"step", SW_PARAMETER_NUMBER, "1"},
                  kDTypeParameter,
                  kDeviceParameter},
                 Arange});
  ops.push_back({"linspace",
                 "num evenly spaced numbers from start to stop, which is the last of them if "
                 "endpoint is true.",
                 {{"start", SW_PARAMETER_OPERAND},
                  {"stop", SW_PARAMETER_OPERAND},
                  {"num", SW_PARAMETER_INTEGER},
                  kDTypeParameter,
                  kDeviceParameter,
                  {"endpoint", SW_PARAMETER_BOOL, "True"}},
                 Linspace});
}

}  // namespace sw
