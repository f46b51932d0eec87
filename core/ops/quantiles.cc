// Medians and quantiles: one selection finds all the order statistics that they lie between.

#include <algorithm>
#include <bit>
#include <limits>

#include "absl/strings/str_join.h"
#include "core/algorithms/scan/scan.h"
#include "core/algorithms/select/ranks.h"
#include "core/algorithms/sort/sort.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/indexes.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/reductions.h"
#include "core/ops/samples.h"

namespace sw {
namespace {

using ir::Value;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Value Ceil(Value x) { return -Floor(-x); }
Value Half(Value x) { return x * x.Like(0.5); }
Value IsEven(Value whole) { return Floor(Half(whole)) == Half(whole); }

// A method gives the rank of a quantile from the count x[0] and the fraction x[1]. One that is not
// whole lies between two elements. The roundings are NumPy's, since they decide ties.
struct Method {
  const char* name;
  ElementFunction rank;
  bool interpolates = true;
};

Value LinearRank(E x) { return (x[0] - x[0].Like(1)) * x[1]; }
Value CdfRank(E x) { return (x[0] * x[1]) - x[0].Like(1); }

// The plotting positions of Hyndman and Fan (1996).
Value PlottingRank(E x, double alpha, double beta) {
  const auto& [count, q, unused] = x;
  return (count * q) + (q.Like(alpha) + (q * q.Like(1 - alpha - beta))) - q.Like(1);
}

Value AveragedRank(E x) {
  const Value rank = CdfRank(x);
  return Select(rank == Floor(rank), rank + rank.Like(0.5), Ceil(rank));
}

Value ClosestRank(E x) {
  const Value rank = CdfRank(x) - x[0].Like(0.5);
  return Select((rank == Floor(rank)) & ~IsEven(rank), rank, Floor(rank) + rank.Like(1));
}

Value NearestRank(E x) {
  const Value low = Floor(LinearRank(x));
  const Value rest = LinearRank(x) - low;
  const Value half = rest.Like(0.5);
  return Select((rest < half) | ((rest == half) & IsEven(low)), low, low + low.Like(1));
}

constexpr auto kMethods = std::to_array<Method>({
    {"linear", LinearRank},
    {"lower", [](E x) { return Floor(LinearRank(x)); }, false},
    {"higher", [](E x) { return Ceil(LinearRank(x)); }, false},
    {"nearest", NearestRank, false},
    {"midpoint", [](E x) { return Half(Floor(LinearRank(x)) + Ceil(LinearRank(x))); }},
    {"inverted_cdf", [](E x) { return Ceil(CdfRank(x)); }, false},
    {"averaged_inverted_cdf", AveragedRank},
    {"closest_observation", ClosestRank, false},
    {"interpolated_inverted_cdf", [](E x) { return PlottingRank(x, 0, 1); }},
    {"hazen", [](E x) { return PlottingRank(x, 0.5, 0.5); }},
    {"weibull", [](E x) { return PlottingRank(x, 0, 0); }},
    {"median_unbiased", [](E x) { return PlottingRank(x, 1.0 / 3, 1.0 / 3); }},
    {"normal_unbiased", [](E x) { return PlottingRank(x, 3.0 / 8, 3.0 / 8); }},
});

Method FindMethod(const std::string& name) {
  const auto* method = std::ranges::find(kMethods, name, &Method::name);
  if (method != kMethods.end()) return *method;
  const auto quote = [](std::string* text, const Method& each) {
    absl::StrAppend(text, "'", each.name, "'");
  };
  Fail(SW_INVALID_ARGUMENT, "method must be one of ", absl::StrJoin(kMethods, ", ", quote),
       ", not '", name, "'");
}

// The point a fraction x[2] of the way from x[0] up to x[1]. It never falls as the fraction rises.
// Measuring from the nearer end makes both ends exact, and the midpoint keeps the halves in order.
Value Between(E x) {
  const auto& [low, high, fraction] = x;
  const Value rest = fraction.Like(1) - fraction;
  const Value width = high - low;
  const Value near =
      Select(fraction < fraction.Like(0.5), Min(low + (width * fraction), high - Half(width)),
             high - (width * rest));
  const Value inside = Select(IsBounded(width), near, (low * rest) + (high * fraction));
  return Select((low == high) | (fraction == low.Like(0)), low,
                Select(rest == low.Like(0), high, inside));
}

Value Midpoint(E x) {
  const Value sum = x[0] + x[1];
  return Select(x[0] == x[1], x[0], Select(IsBounded(sum), Half(sum), Half(x[0]) + Half(x[1])));
}

// The elements that each result describes, as the rows of a matrix. The call's last two arguments
// are keepdims and skip_nan.
class Samples {
 public:
  Samples(const OpCall& call, const std::optional<Dims>& named_axes)
      : graph_(call.graph),
        x_(call.tensor(0)),
        axes_(AxesOrAll(named_axes, x_.layout.rank())),
        keeps_dims_(call.option<bool>(call.arguments.size() - 2).value_or(false)),
        skips_nans_(call.option<bool>(call.arguments.size() - 1).value_or(false)) {
    CheckOrdered(x_.dtype);
    if (x_.layout.count() == 0) return;
    // The order of the reduced axes is free, and that of memory may spare a copy.
    for (int64_t axis = 0; std::cmp_less(axis, x_.layout.rank()); ++axis) {
      if (!IsReduced(axis)) order_.push_back(axis);
    }
    std::ranges::copy_if(MemoryOrder(x_.layout), std::back_inserter(order_),
                         [&](int64_t axis) { return IsReduced(axis); });
    rows_ = AsRows(x_);
    if (!IsFloat(x_.dtype)) return;
    const DType type = IndexTypeFor(length());
    const Tensor flags = Compute(graph_, DType::kBool, ComputedAs(x_.dtype), {rows_},
                                 [](E x) { return IsNan(x[0]); });
    nans_ = graph_.Reduce(type, {flags, type}, 0b10, {ir::Op::kAdd});
  }

  int64_t length() const { return ReducedCount(x_.shape(), axes_); }

  const Tensor& rows() const { return rows_; }
  bool skips_nans() const { return skips_nans_ && nans_; }

  // For an array of the shape of x.
  Tensor AsRows(const Tensor& like_x) const {
    return Reshaped(graph_, like_x.WithLayout(Permute(like_x.layout, order_)), {-1, length()});
  }

  // How many elements count, as a matrix of one column. It is 1 for a row of NaNs alone.
  Tensor Counts() const {
    const DType type = graph_.device().DefaultInteger();
    if (!nans_ || !skips_nans_) return Filled(graph_, {1, 1}, type, length());
    return Compute(graph_, type, type, {length(), *nans_},
                   [](E x) { return Max(x[0] - x[1], x[0].Like(1)); });
  }

  // With axes for the quantiles first.
  Dims ResultShape(const Dims& of_quantiles) const {
    Dims shape = of_quantiles;
    for (int64_t axis = 0; std::cmp_less(axis, x_.layout.rank()); ++axis) {
      if (keeps_dims_ || !IsReduced(axis)) shape.push_back(IsReduced(axis) ? 1 : x_.shape()[axis]);
    }
    CheckShape(shape, 1);
    return shape;
  }

  // Where there are no elements or no results.
  Tensor Undefined(const Dims& shape, DType dtype) const {
    if (IsFloat(dtype)) return Filled(graph_, shape, dtype, kNan);
    if (ElementCount(shape) == 0) return graph_.Temporary(dtype, Layout::RowMajor(shape));
    Fail(SW_INVALID_ARGUMENT, "not defined along an empty axis of shape ", ToString(x_.shape()));
  }

  // From a matrix with a row for each sample.
  Tensor Result(Tensor values, const Dims& shape) const {
    if (nans_ && !skips_nans_) {
      values = Compute(graph_, values.dtype,
                       {{values, ComputedAs(values.dtype)}, {*nans_, DType::kBool}},
                       [](E x) { return Select(x[1], x[0].Like(kNan), x[0]); });
    }
    const Layout by_quantile = MoveAxis(values.layout, 0, 1);
    return graph_.Copy(values.WithLayout(by_quantile), Layout::RowMajor(by_quantile.shape))
        .WithLayout(Layout::RowMajor(shape));
  }

 private:
  bool IsReduced(int64_t axis) const { return ((axes_ >> axis) & 1) != 0; }

  Graph& graph_;
  const Tensor& x_;
  const uint32_t axes_;
  const bool keeps_dims_;
  const bool skips_nans_;
  Dims order_;  // of the axes of x, within the rows
  Tensor rows_;
  std::optional<Tensor> nans_;  // in each row, if they are floats
};

// The even (0) or odd (1) columns.
Tensor OfPairs(const Tensor& matrix, int64_t side) {
  return matrix.WithLayout(Slice(matrix.layout, 1, side, matrix.shape()[1], 2));
}

Tensor Median(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  const Samples samples(call, call.option<Dims>(1));
  const DType dtype = IsFloat(x.dtype) ? x.dtype : graph.device().DefaultFloat();
  const Dims shape = samples.ResultShape({});
  if (x.layout.count() == 0) return samples.Undefined(shape, dtype);
  const DType integer = graph.device().DefaultInteger();
  const Tensor ranks = Compute(graph, integer, integer, {samples.Counts(), graph.Iota(2)},
                               [](E n) { return (n[0] - n[0].Like(1) + n[1]) >> n[0].Like(1); });
  const Tensor middle = OrderStatistics(graph, samples.rows(), ranks, true);
  return samples.Result(Compute(graph, dtype, ComputedAs(dtype),
                                {OfPairs(middle, 0), OfPairs(middle, 1)}, Midpoint, 8),
                        shape);
}

// The rank x[0], brought within the x[1] elements. A NaN becomes 0.
Value ClampedRank(E x) {
  const Value last = Convert(x[1] - x[1].Like(1), x[0].type());
  return Select(x[0] > x[0].Like(0), Min(x[0], last), x[0].Like(0));
}

// The whole rank next to x[0], above it if x[2] holds. A float may only approximate the last one.
Value WholeRank(E x) {
  const Value last = x[1] - x[1].Like(1);
  const Value whole = Select(x[2], Ceil(x[0]), Floor(x[0]));
  return Select(whole < Convert(last, whole.type()), Convert(whole, last.type()), last);
}

// The fractions as a matrix of one row. As in NumPy, ranks are computed in their own precision,
// though only if that can tell all ranks apart.
Tensor CheckedFractions(Graph& graph, const Operand& q, int64_t length) {
  const auto* tensor = std::get_if<Tensor>(&q);
  const bool is_single = tensor != nullptr && tensor->dtype == DType::kFloat32 && length <= 1 << 22;
  const DType type = is_single ? DType::kFloat32 : graph.device().DefaultFloat();
  const Tensor all = Materialize(graph, q, type);
  RefuseOnDevice(graph,
                 Compute(graph, DType::kBool, type, {all},
                         [](E x) { return ~((x[0] >= x[0].Like(0)) & (x[0] <= x[0].Like(1))); }),
                 {"quantiles must be from 0 to 1, and percentiles from 0 to 100"});
  return Reshaped(graph, all, {1, all.layout.count()});
}

// For each row of rising shares and each fraction, where the share first reaches it and is not 0.
// This is a binary search, with a step for each bit of the position.
Tensor FirstReaching(Graph& graph, const Tensor& shares, const Tensor& fractions) {
  const DType type = graph.device().DefaultInteger();
  const int64_t last = shares.shape()[1] - 1;
  Tensor first = Filled(graph, {shares.shape()[0], fractions.shape()[1]}, type, false);
  for (uint64_t step = std::bit_floor(static_cast<uint64_t>(last)); step > 0; step /= 2) {
    const Tensor probe = Compute(graph, type, type, {first, static_cast<int64_t>(step), last},
                                 [](E x) { return Min(x[0] + x[1], x[2]) - x[0].Like(1); });
    const Tensor is_short = Compute(graph, DType::kBool, fractions.dtype,
                                    {TakeAlong(graph, shares, probe, 1), fractions},
                                    [](E x) { return (x[0] < x[1]) | (x[0] == x[0].Like(0)); });
    first = Compute(graph, type, {AsIs(is_short), AsIs(probe), AsIs(first)},
                    [](E x) { return Select(x[0], x[1] + x[1].Like(1), x[2]); });
  }
  return first;
}

// For each row and fraction, the first element at which the running share of the weights reaches
// the fraction. That takes a sort, since no rank is known beforehand.
Tensor WeightedQuantiles(Graph& graph, const Samples& samples, const Tensor& given,
                         const Tensor& fractions) {
  const DType real = graph.device().DefaultFloat();
  const int64_t length = samples.length();
  const Tensor order = ArgSort(graph, samples.rows(), 1);
  const Tensor sorted = TakeAlong(graph, samples.rows(), order, 1);
  const Tensor is_skipped =
      Compute(graph, DType::kBool, {{sorted, real}, {Scalar(samples.skips_nans()), DType::kBool}},
              [](E x) { return IsNan(x[0]) & x[1]; });
  const Tensor weights = Compute(
      graph, real, {AsIs(is_skipped), {TakeAlong(graph, samples.AsRows(given), order, 1), real}},
      [](E x) { return Select(x[0], x[1].Like(0), x[1]); });
  const Tensor running = Scan(graph, weights, 1, ir::Op::kAdd, real);
  const Tensor totals = Sliced(running, 1, length - 1, length);
  const ElementFunction fault = [](E x) {
    const Value zero = x[1].Like(0);
    return ~x[0] & ((x[1] < zero) | ~(IsBounded(x[2]) & (x[2] > zero)));
  };
  RefuseOnDevice(
      graph, Compute(graph, DType::kBool, {AsIs(is_skipped), AsIs(weights), AsIs(totals)}, fault),
      {"weights must be finite, not negative and not all zero"});
  const Tensor shares =
      Compute(graph, fractions.dtype, real, {running, totals}, [](E x) { return x[0] / x[1]; }, 8);
  return TakeAlong(graph, sorted, FirstReaching(graph, shares, fractions), 1);
}

Tensor Quantile(const OpCall& call) {
  Graph& graph = call.graph;
  const DeviceTraits& device = graph.device();
  const Tensor& x = call.tensor(0);
  const Operand& q = call.operand(1);
  const DType given = ResultType({&q, 1}, device);
  if (IsComplex(given)) Fail(SW_WRONG_TYPE, "q must be real, not ", Name(given));
  const Method method = FindMethod(call.option<std::string>(3).value_or("linear"));
  const bool has_weights = call.option<Operand>(4).has_value();
  if (has_weights) CheckWeights(call.tensor(4), x);
  if (has_weights) CheckOrdered(call.tensor(4).dtype);
  if (has_weights && method.name != std::string_view("inverted_cdf")) {
    Fail(SW_INVALID_ARGUMENT, "only the method 'inverted_cdf' takes weights");
  }
  // As in NumPy, whole fractions name the two ends, which keep their dtype.
  const bool interpolates = method.interpolates && (IsFloat(given) || method.rank != LinearRank);
  const DType dtype =
      interpolates ? ResultType(std::array<Operand, 3>{x, q, 0.0}, device) : x.dtype;

  const Samples samples(call, call.option<Dims>(2));
  const auto* tensor = std::get_if<Tensor>(&q);
  const Dims shape = samples.ResultShape(tensor != nullptr ? tensor->shape() : Dims());
  const Tensor fractions = CheckedFractions(graph, q, samples.length());
  const int64_t count = fractions.shape()[1];
  if (x.layout.count() == 0 || count == 0) return samples.Undefined(shape, dtype);
  if (has_weights) {
    return samples.Result(WeightedQuantiles(graph, samples, call.tensor(4), fractions), shape);
  }

  const DType real = fractions.dtype;
  const Tensor counts = samples.Counts();
  const Tensor ideal = Compute(graph, real, real, {counts, fractions}, method.rank, 8);
  const Tensor ranks = Compute(graph, real, {AsIs(ideal), AsIs(counts)}, ClampedRank, 4);
  const int64_t rows = ranks.shape()[0];
  const Tensor neighbours = Compute(graph, counts.dtype,
                                    {AsIs(Reshaped(graph, ranks, {rows, count, 1})),
                                     AsIs(Reshaped(graph, counts, {rows, 1, 1})),
                                     {graph.Iota(interpolates ? 2 : 1), DType::kBool}},
                                    WholeRank, 8);
  const Tensor found =
      OrderStatistics(graph, samples.rows(), Reshaped(graph, neighbours, {rows, -1}), count == 1);
  if (!interpolates) return samples.Result(found, shape);
  const Tensor rests = Compute(graph, real, {AsIs(ranks)}, [](E r) { return r[0] - Floor(r[0]); });
  return samples.Result(Compute(graph, dtype, ComputedAs(dtype),
                                {OfPairs(found, 0), OfPairs(found, 1), rests}, Between, 16),
                        shape);
}

}  // namespace

void AddQuantileOps(std::vector<Op>& ops) {
  constexpr Parameter kSkipNan = {"skip_nan", SW_PARAMETER_BOOL, "False"};
  ops.push_back({"median",
                 "The middle element along the axes, or the mean of the two. NaN if there is none, "
                 "or if there is a NaN, unless skip_nan leaves those out.",
                 {kArrayParameter, kAxesParameter, kKeepDimsParameter, kSkipNan},
                 Median});
  ops.push_back({"quantile",
                 "The values that the fractions q of the elements along the axes lie below, by one "
                 "of NumPy's 13 methods. The axes of q come first. NaNs act as in median. "
                 "Only 'inverted_cdf' takes weights.",
                 {kArrayParameter,
                  {"q", SW_PARAMETER_OPERAND},
                  kAxesParameter,
                  KeywordOnly({"method", SW_PARAMETER_STRING, "'linear'"}),
                  kWeightsParameter,
                  kKeepDimsParameter,
                  kSkipNan},
                 Quantile});
}

}  // namespace sw
