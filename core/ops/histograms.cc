// The ops that put elements into bins.

#include <limits>

#include "core/algorithms/select/bins.h"
#include "core/algorithms/sort/sort.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/reductions.h"
#include "core/ops/samples.h"

namespace sw {
namespace {

using ir::Value;

void CheckVector(const char* name, const Tensor& x) {
  if (x.layout.rank() != 1) {
    Fail(SW_INVALID_ARGUMENT, name, " must have one axis, not shape ", ToString(x.shape()));
  }
}

// A function of each element of a vector and the next.
Tensor OfNeighbours(Graph& graph, DType dtype, DType as, const Tensor& x,
                    ElementFunction function) {
  return Compute(graph, dtype, as, {Sliced(x, 0, 0, -1), Sliced(x, 0, 1, x.shape()[0])}, function,
                 4);
}

// Edge x[1] of x[2] equal bins, between the parts of x[0]. These are the bits of NumPy's linspace,
// except that a width that would overflow is taken at half the scale.
Value EqualEdge(E x) {
  const auto& [ends, i, bins] = x;
  const Value low = ends.real();
  const Value high = ends.imaginary();
  const Value fits = IsBounded(high - low);
  const Value down = Select(fits, i.Like(1), i.Like(0.5));
  const Value step = ((high * down) - (low * down)) / bins;
  const Value edge = ((i * step) + (low * down)) * Select(fits, i.Like(1), i.Like(2));
  return Select(i == i.Like(0), low, Select(i == bins, high, Min(edge, high)));
}

// The argument at `index`, or else an extreme of the elements.
Operand OuterEdge(const OpCall& call, size_t index, ir::Op extreme) {
  const Tensor& x = call.tensor(0);
  if (const std::optional<Operand> given = call.option<Operand>(index)) {
    CheckOrdered(ResultType({&*given, 1}, call.graph.device()));
    const auto* tensor = std::get_if<Tensor>(&*given);
    if (tensor == nullptr || tensor->layout.rank() == 0) return *given;
    Fail(SW_INVALID_ARGUMENT, "an end of the range must be one number, not of shape ",
         ToString(tensor->shape()));
  }
  if (x.layout.count() == 0) return Scalar(extreme == ir::Op::kMax);
  const uint32_t axes = AxesOrAll({}, x.layout.rank());
  return WithoutAxes(call.graph.Reduce(x.dtype, AsIs(x), axes, {extreme}), axes);
}

Tensor EqualEdges(const OpCall& call, int64_t bins) {
  Graph& graph = call.graph;
  const std::array<Operand, 4> operands = {0.0, OuterEdge(call, 2, ir::Op::kMin),
                                           OuterEdge(call, 3, ir::Op::kMax), call.tensor(0)};
  const DType dtype = ResultType(operands, graph.device());
  const DType type = ComputedAs(ResultType(std::span(operands).first(3), graph.device()));
  const Tensor ends = Compute(graph, ComplexOf(type), type, {operands[1], operands[2]}, [](E x) {
    const Value half = x[0].Like(0.5);
    return Value(Select(x[0] == x[1], x[0] - half, x[0]), Select(x[0] == x[1], x[1] + half, x[1]));
  });
  Tensor edges =
      Compute(graph, dtype,
              {AsIs(ends), {graph.Iota(bins + 1), type}, Varying(static_cast<double>(bins), type)},
              EqualEdge, 16);
  const ElementFunction fault = [](E x) {
    const auto number = [&](int code) { return x[0].builder().Number(DType::kInt32, code); };
    const Value of_order = Select(x[0] > x[1], number(2), Convert(x[0] == x[1], DType::kInt32));
    return Select(IsBounded(x[0]) & IsBounded(x[1]), of_order, number(3));
  };
  RefuseOnDevice(
      graph, OfNeighbours(graph, DType::kInt32, ComputedAs(dtype), edges, fault),
      {absl::StrCat("the range is too narrow for ", bins, " distinct bins of ", Name(dtype)),
       "the range must not end below its start",
       "the range of a histogram must be finite; give one that leaves out NaNs and infinities"});
  return edges;
}

// The first four arguments are x, bins, low and high.
Tensor BinEdges(const OpCall& call) {
  Graph& graph = call.graph;
  CheckOrdered(call.tensor(0).dtype);
  const Operand bins = call.option<Operand>(1).value_or(int64_t{10});
  if (const auto* edges = std::get_if<Tensor>(&bins)) {
    CheckVector("an array of bins", *edges);
    CheckOrdered(edges->dtype);
    RefuseOnDevice(graph,
                   OfNeighbours(graph, DType::kBool, AccumulatorType(edges->dtype), *edges,
                                [](E x) { return ~(x[0] <= x[1]); }),
                   {"the edges of the bins must increase monotonically"});
    return graph.Copy(*edges, Layout::RowMajor(edges->shape()));
  }
  const DType given = ResultType({&bins, 1}, graph.device());
  if (!IsInteger(given))
    Fail(SW_WRONG_TYPE, "a number of bins must be an integer, not ", Name(given));
  const auto count = static_cast<int64_t>(
      ToBits(std::get<Scalar>(InputAs(bins, DType::kInt64).source), DType::kInt64));
  if (count < 1) Fail(SW_INVALID_ARGUMENT, "the number of bins must be positive, not ", count);
  CheckShape(Dims{count}, 16);
  return EqualEdges(call, count);
}

// The counts, or if the argument at `index` is given, the sums of those weights.
Tensor TotalsByBin(const OpCall& call, const Binning& binning, size_t index, bool keeps_dtype) {
  if (!call.option<Operand>(index)) return CountByBin(call.graph, binning);
  const Tensor& weights = call.tensor(index);
  CheckWeights(weights, call.tensor(0));
  const DType dtype = keeps_dtype ? weights.dtype : call.graph.device().DefaultFloat();
  CheckConvertible(weights.dtype, dtype);
  return SumByBin(call.graph, binning, Flattened(call.graph, weights), dtype);
}

Tensor Densities(Graph& graph, const Tensor& totals, const Tensor& edges) {
  const DType type = graph.device().DefaultFloat();
  if (IsComplex(totals.dtype)) Fail(SW_WRONG_TYPE, "complex weights have no density");
  const ElementFunction difference = [](E x) { return x[1] - x[0]; };
  // Integers are subtracted exactly, as unsigned ones so that no width overflows.
  const DType exact =
      IsFloat(edges.dtype) ? type : UnsignedOfBits(Bits(AccumulatorType(edges.dtype)));
  const Tensor widths = OfNeighbours(graph, exact, exact, edges, difference);
  const Tensor total = ReduceAxes(graph, type, {totals, type}, 1, {ir::Op::kAdd});
  return Compute(
      graph, type, type, {totals, widths, total}, [](E x) { return x[0] / x[1] / x[2]; }, 16);
}

Tensors Histogram(const OpCall& call) {
  const Tensor edges = BinEdges(call);
  const Binning binning = {
      Flattened(call.graph, call.tensor(0)), std::max<int64_t>(edges.shape()[0] - 1, 0), edges,
      !std::holds_alternative<Tensor>(call.option<Operand>(1).value_or(Scalar()))};
  const Tensor totals = TotalsByBin(call, binning, 5, true);
  const bool is_density = call.option<bool>(4).value_or(false);
  return {is_density ? Densities(call.graph, totals, edges) : totals, edges};
}

// The counts are the least and the greatest element.
Tensors MeasureBins(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  CheckVector("x", x);
  if (x.layout.count() == 0) return {};
  if (IsInexact(x.dtype)) Fail(SW_WRONG_TYPE, "x must have integers, not ", Name(x.dtype));
  if (call.option<int64_t>(3)) return {};
  const DType type = graph.device().DefaultInteger();
  const Tensor least = graph.Reduce(type, {x, type}, 1, {ir::Op::kMin});
  const Tensor greatest = graph.Reduce(type, {x, type}, 1, {ir::Op::kMax});
  return {Compute(graph, type, type, {graph.Iota(2), least, greatest},
                  [](E v) { return Select(v[0] == v[0].Like(0), v[1], v[2]); })};
}

Tensor BinCount(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const int64_t least = call.option<int64_t>(2).value_or(0);
  const int64_t length = call.option<int64_t>(3).value_or(0);
  if (least < 0) Fail(SW_INVALID_ARGUMENT, "minlength cannot be negative, but is ", least);
  if (length < 0) Fail(SW_INVALID_ARGUMENT, "length cannot be negative, but is ", length);
  int64_t bins = std::max(least, length);
  if (!call.counts.empty()) {
    if (call.counts[0] < 0 && IsSigned(x.dtype)) {
      Fail(SW_INVALID_ARGUMENT, "x cannot have negative elements, but has ", call.counts[0]);
    }
    if (call.counts[0] < 0 || call.counts[1] == std::numeric_limits<int64_t>::max()) {
      Fail(SW_OVERFLOW, "x has an element too large for an array of that many bins");
    }
    bins = std::max(bins, call.counts[1] + 1);
  }
  return TotalsByBin(call, {x, bins}, 1, false);
}

// Falling edges are searched backwards, and the result counts from their other end.
Tensor Digitize(const OpCall& call) {
  Graph& graph = call.graph;
  CheckVector("bins", call.tensor(1));
  // A number does not adapt to the edges' dtype, since it may lie between or beyond all of that.
  const DType dtype = Promote(ResultType({&call.operand(0), 1}, graph.device()),
                              call.tensor(1).dtype, graph.device());
  CheckOrdered(dtype);
  const auto* tensor = std::get_if<Tensor>(&call.operand(0));
  const Tensor x = tensor != nullptr ? Converted(graph, *tensor, dtype)
                                     : Materialize(graph, call.operand(0), dtype);
  const Tensor edges = Converted(graph, call.tensor(1), dtype);
  const int64_t count = edges.shape()[0];
  const bool counts_equal = !call.option<bool>(2).value_or(false);
  if (count < 2) return SearchSorted(graph, edges, x, counts_equal);
  const DType type = AccumulatorType(dtype);
  const ElementFunction falls = [](E e) { return e[0] > e[1]; };
  const Tensor is_falling = Compute(graph, DType::kBool, type,
                                    {Sliced(edges, 0, 0, 1), Sliced(edges, 0, -1, count)}, falls);
  const ElementFunction choose = [](E v) { return Select(v[0], v[1], v[2]); };
  const Tensor rising = Compute(
      graph, dtype, {AsIs(is_falling), {Oriented(edges, 0, true), type}, {edges, type}}, choose);
  RefuseOnDevice(graph, OfNeighbours(graph, DType::kBool, type, rising, falls),
                 {"bins must increase or decrease monotonically"});
  const Tensor found = SearchSorted(graph, rising, x, counts_equal);
  return Compute(graph, found.dtype,
                 {AsIs(Reshaped(graph, is_falling, {})), {count, found.dtype}, AsIs(found)},
                 [](E v) { return Select(v[0], v[1] - v[2], v[2]); });
}

}  // namespace

void AddHistogramOps(std::vector<Op>& ops) {
  std::vector<Parameter> parameters = {kArrayParameter,
                                       {"bins", SW_PARAMETER_OPERAND, "10"},
                                       KeywordOnly({"low", SW_PARAMETER_OPERAND, "None"}),
                                       {"high", SW_PARAMETER_OPERAND, "None"}};
  ops.push_back({"histogram_bin_edges", "The edges that histogram gives.", parameters, BinEdges});
  parameters.insert(parameters.end(), {{"density", SW_PARAMETER_BOOL, "None"}, kWeightsParameter});
  ops.push_back(
      {.name = "histogram",
       .summary = "How many elements fall into each bin, or the sum of their weights, and the "
                  "edges. bins is a vector of edges, or a number of equal bins from low to high, "
                  "which default to the extremes of x. Only the last bin includes its upper edge. "
                  "With density, the integral over the bins is 1.",
       .parameters = parameters,
       .build = Histogram,
       .result_names = {"counts", "edges"}});
  ops.push_back(
      {.name = "bincount",
       .summary = "How often each integer from 0 on occurs in a vector, or the sum of its weights, "
                  "for at least minlength integers. The shape depends on the values, unless a "
                  "length is given: then elements that have no bin are left out.",
       .parameters = {kArrayParameter,
                      kWeightsParameter,
                      {"minlength", SW_PARAMETER_INTEGER, "0"},
                      KeywordOnly({"length", SW_PARAMETER_INTEGER, "None"})},
       .build = BinCount,
       .measure = MeasureBins});
  ops.push_back({"digitize",
                 "The bin of each element, among rising or falling edges: 0 before the first edge. "
                 "A bin includes its lower edge, or with right, its upper one.",
                 {{"x", SW_PARAMETER_OPERAND},
                  {"bins", SW_PARAMETER_ARRAY},
                  {"right", SW_PARAMETER_BOOL, "False"}},
                 Digitize});
}

}  // namespace sw
