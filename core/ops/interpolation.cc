// Piecewise linear interpolation: a search for each point's segment, and one kernel that gathers
// its ends.

#include "core/algorithms/sort/sort.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/elementwise_functions.h"
#include "core/ops/samples.h"
#include "core/ops/signals.h"

namespace sw {
namespace {

using ir::Value;

// Two vectors of one length. The positions are in the default float dtype.
struct Knots {
  Tensor positions;
  Tensor values;
};

// At the point v[0]. The parts of v[1] are the positions of the segment's ends, and those of v[2]
// their values. Where an infinity makes a NaN of the line from one end, the other end is tried.
Value OnSegment(E v) {
  const Value x = v[0];
  const Value x0 = v[1].real();
  const Value x1 = v[1].imaginary();
  const Value y0 = v[2].real();
  const Value y1 = v[2].imaginary();
  const Value slope = (y1 - y0) / (x1 - x0);
  const Value forward = (slope * (x - x0)) + y0;
  const Value backward = Select(y0 == y1, y0, (slope * (x - x1)) + y1);
  const Value between = Select(IsNan(forward), backward, forward);
  return Select(x == x1, y1, Select(x == x0, y0, between));
}

Value AsPair(E v) { return {v[0], v[1]}; }

// For a vector of points and at least two knots. Points outside them get arbitrary values.
Tensor Between(Graph& graph, const Tensor& x, const Knots& knots) {
  const DType type = x.dtype;
  const int64_t count = knots.positions.shape()[0];
  const Tensor segments = SearchSorted(graph, Sliced(knots.positions, 0, 1, count - 1), x, true);
  const auto ends_of = [&](const Tensor& vector) {
    const auto from = [&](int64_t first) {
      return Pick(graph, Sliced(vector, 0, first, count), segments);
    };
    return AsIs(Compute(graph, ComplexOf(type), type, {from(0), from(1)}, AsPair, 0));
  };
  const auto line = [&](const Tensor& values) {
    return Compute(graph, type, {AsIs(x), ends_of(knots.positions), ends_of(values)}, OnSegment,
                   20);
  };
  if (!IsComplex(knots.values.dtype)) {
    return Compute(graph, type, type, {x, line(knots.values)},
                   [](E v) { return Select(IsNan(v[0]), v[0], v[1]); });
  }
  return Compute(graph, ComplexOf(type), type,
                 {x, line(PartView(knots.values, 0)), line(PartView(knots.values, 1))}, [](E v) {
                   return Select(IsNan(v[0]), Value(v[0], v[0].Like(0)), Value(v[1], v[2]));
                 });
}

// The argument at `index`, which must be a number that the dtype can hold.
std::optional<Operand> NumberArgument(const OpCall& call, size_t index, const char* name,
                                      DType dtype) {
  std::optional<Operand> given = call.option<Operand>(index);
  if (!given) return given;
  CheckConvertible(ResultType({&*given, 1}, call.graph.device()), dtype);
  const auto* tensor = std::get_if<Tensor>(&*given);
  if (tensor != nullptr && tensor->layout.rank() > 0) {
    Fail(SW_INVALID_ARGUMENT, name, " must be one number, not of shape ",
         ToString(tensor->shape()));
  }
  return given;
}

Tensor Wrapped(Graph& graph, const Tensor& x, const Operand& period) {
  return Compute(
      graph, x.dtype, x.dtype, {x, period},
      [](E v) { return elementwise::Remainder(v[0], Abs(v[1])); }, 50);
}

// The knots within one period in order, between the nearest ones of the periods on either side.
Knots Periodic(Graph& graph, const Knots& knots, const Operand& period) {
  const DType type = knots.positions.dtype;
  RefuseOnDevice(
      graph,
      Compute(graph, DType::kInt32, type, {period}, [](E v) { return v[0] == v[0].Like(0); }),
      {"the period cannot be 0"});
  const Tensor wrapped = Wrapped(graph, knots.positions, period);
  const Tensor order = ArgSort(graph, wrapped, 0);
  const int64_t count = order.shape()[0];
  const Tensor around =
      Concatenate(graph, {Sliced(order, 0, -1, count), order, Sliced(order, 0, 0, 1)}, 0);
  const Tensor shifts = Compute(
      graph, type, {AsIs(graph.Iota(count + 2)), {count, order.dtype}, {period, type}}, [](E v) {
        const Value later = Select(v[0] > v[1], Abs(v[2]), v[2].Like(0));
        return Select(v[0] == v[0].Like(0), -Abs(v[2]), later);
      });
  return {Compute(graph, type, type, {Pick(graph, wrapped, around), shifts},
                  [](E v) { return v[0] + v[1]; }),
          Pick(graph, knots.values, around)};
}

Knots KnotsOf(const OpCall& call, DType type) {
  const Tensor& positions = call.tensor(1);
  const Tensor& values = call.tensor(2);
  if (positions.layout.rank() != 1 || positions.shape() != values.shape()) {
    Fail(SW_INVALID_ARGUMENT, "xp and fp must be vectors of one length, not of the shapes ",
         ToString(positions.shape()), " and ", ToString(values.shape()));
  }
  CheckOrdered(positions.dtype);
  return {Converted(call.graph, positions, type),
          Converted(call.graph, values, IsComplex(values.dtype) ? ComplexOf(type) : type)};
}

Tensor Interp(const OpCall& call) {
  Graph& graph = call.graph;
  const DType type = graph.device().DefaultFloat();
  CheckOrdered(ResultType({&call.operand(0), 1}, graph.device()));
  const auto* given = std::get_if<Tensor>(&call.operand(0));
  const Tensor points = given != nullptr ? *given : Materialize(graph, call.operand(0), type);
  Knots knots = KnotsOf(call, type);
  const DType dtype = knots.values.dtype;
  if (points.layout.count() == 0) return graph.Temporary(dtype, NewLayout(points.shape()));
  const int64_t count = knots.values.shape()[0];
  if (count == 0) Fail(SW_INVALID_ARGUMENT, "xp and fp cannot be empty");
  const Tensor x = Converted(graph, Flattened(graph, points), type);
  if (const std::optional<Operand> period = NumberArgument(call, 5, "period", type)) {
    knots = Periodic(graph, knots, *period);
    return Reshaped(graph, Between(graph, Wrapped(graph, x, *period), knots), points.shape());
  }

  Tensor result = count == 1 ? knots.values : Between(graph, x, knots);
  const auto extend = [&](int64_t end, const std::optional<Operand>& value,
                          ElementFunction is_beyond) {
    const Tensor beyond = Compute(graph, DType::kBool, type,
                                  {x, Sliced(knots.positions, 0, end, end + 1)}, is_beyond);
    const Operand outer = value.value_or(Sliced(knots.values, 0, end, end + 1));
    result = Compute(graph, dtype, {AsIs(beyond), {outer, dtype}, AsIs(result)},
                     [](E v) { return Select(v[0], v[1], v[2]); });
  };
  extend(0, NumberArgument(call, 3, "left", dtype), [](E v) { return v[0] < v[1]; });
  extend(count - 1, NumberArgument(call, 4, "right", dtype), [](E v) { return v[0] > v[1]; });
  return Reshaped(graph, result, points.shape());
}

}  // namespace

void AddInterpolationOps(std::vector<Op>& ops) {
  ops.push_back({"interp",
                 "At each of x, the piecewise linear function through the values fp at the "
                 "ascending positions xp. Outside them it is left or right, which default to the "
                 "values at the ends. With a period, it repeats, and xp may have any order.",
                 {{"x", SW_PARAMETER_OPERAND},
                  {"xp", SW_PARAMETER_ARRAY},
                  {"fp", SW_PARAMETER_ARRAY},
                  {"left", SW_PARAMETER_OPERAND, "None"},
                  {"right", SW_PARAMETER_OPERAND, "None"},
                  {"period", SW_PARAMETER_OPERAND, "None"}},
                 Interp});
}

}  // namespace sw
