// Derivatives by finite differences: central ones inside an array, and one-sided ones at its ends.

#include "core/compiler/graph/conversion.h"
#include "core/compiler/math/complex.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/samples.h"
#include "core/ops/signals.h"

namespace sw {
namespace {

using ir::Value;

// The weights of three consecutive samples in the slope of the parabola through them, as functions
// of the two steps h between them. No product of steps is formed, since it could underflow.
using Stencil = std::array<ElementFunction, 3>;
constexpr Stencil kAtFirst = {[](E h) { return -(h[0] + h[0] + h[1]) / (h[0] + h[1]) / h[0]; },
                              [](E h) { return (h[0] + h[1]) / h[0] / h[1]; },
                              [](E h) { return -h[0] / (h[0] + h[1]) / h[1]; }};
constexpr Stencil kAtMiddle = {[](E h) { return -h[1] / (h[0] + h[1]) / h[0]; },
                               [](E h) { return (h[1] - h[0]) / h[0] / h[1]; },
                               [](E h) { return h[0] / (h[0] + h[1]) / h[1]; }};
constexpr Stencil kAtLast = {[](E h) { return h[1] / (h[0] + h[1]) / h[0]; },
                             [](E h) { return -(h[0] + h[1]) / h[0] / h[1]; },
                             [](E h) { return (h[1] + h[1] + h[0]) / (h[0] + h[1]) / h[1]; }};

Value Scaled(Value x, Value factor) {
  return IsComplex(x.type()) ? math::complex::Scale(x, factor) : x * factor;
}

// The slope from v[0] to v[1], which are so many steps of v[2] apart.
template <int kSteps>
Value Secant(E v) {
  const Value rise = v[1] - v[0];
  const Value run = kSteps == 1 ? v[2] : v[2] + v[2];
  return IsComplex(rise.type()) ? Value(rise.real() / run, rise.imaginary() / run) : rise / run;
}

// The samples along one axis. Each method gives `count` derivatives, from the samples from `first`.
class Differences {
 public:
  Differences(Graph& graph, const Tensor& x, int axis, DType dtype, const Operand& spacing)
      : graph_(graph), x_(x), axis_(axis), type_(ComputedAs(dtype)), steps_(spacing) {
    CheckOrdered(ResultType({&spacing, 1}, graph.device()));
    const auto* coordinates = std::get_if<Tensor>(&spacing);
    if (coordinates != nullptr && coordinates->layout.rank() > 0) UseCoordinates(*coordinates);
  }

  template <int kSteps>
  Tensor Linear(int64_t first, int64_t count) const {
    return Compute(graph_, type_,
                   {Samples(first, count), Samples(first + kSteps, count), Steps(first, count)},
                   Secant<kSteps>, 8);
  }

  Tensor Quadratic(const Stencil& stencil, int64_t first, int64_t count) const {
    const auto weights = [&](int64_t i) {
      // Their cost keeps them from being computed anew for each line.
      return AsIs(Compute(graph_, PartOf(type_), {Steps(first, count), Steps(first + 1, count)},
                          stencil[i], 40));
    };
    Tensor sum = Compute(graph_, type_, {Samples(first, count), weights(0)},
                         [](E v) { return Scaled(v[0], v[1]); });
    for (const int64_t i : {1, 2}) {
      sum = Compute(graph_, type_, {Samples(first + i, count), weights(i), AsIs(sum)},
                    [](E v) { return v[2] + Scaled(v[0], v[1]); });
    }
    return sum;
  }

  // With even steps the middle sample has no part in it, even if it is a NaN.
  Tensor Central(int64_t count) const {
    Tensor even = Linear<2>(0, count);
    if (!is_uneven_) return even;
    return Compute(graph_, type_,
                   {AsIs(*is_uneven_), AsIs(Quadratic(kAtMiddle, 0, count)), AsIs(even)},
                   [](E v) { return Select(v[0] != v[0].Like(0), v[1], v[2]); });
  }

 private:
  void UseCoordinates(const Tensor& coordinates) {
    const int64_t extent = x_.shape()[axis_];
    if (coordinates.shape() != Dims{extent}) {
      Fail(SW_INVALID_ARGUMENT, "the coordinates of an axis of length ", extent,
           " must be a vector of that length, not of shape ", ToString(coordinates.shape()));
    }
    const DeviceTraits& device = graph_.device();
    const DType real =
        IsFloat(coordinates.dtype) ? ComputedAs(coordinates.dtype) : device.DefaultFloat();
    type_ = Promote(type_, real, device);
    Dims shape(x_.layout.rank(), 1);
    shape[axis_] = extent;
    const Tensor along = Reshaped(graph_, coordinates, shape);
    const Tensor steps =
        Compute(graph_, real, real, {Sliced(along, axis_, 0, -1), Sliced(along, axis_, 1, extent)},
                [](E v) { return v[1] - v[0]; });
    const Tensor differs = Compute(graph_, DType::kInt32, real, {steps, Sliced(steps, axis_, 0, 1)},
                                   [](E v) { return v[0] != v[1]; });
    is_uneven_ = graph_.Reduce(DType::kInt32, AsIs(differs), uint32_t{1} << axis_, {ir::Op::kMax});
    steps_ = steps;
  }

  Input Samples(int64_t first, int64_t count) const {
    return {Sliced(x_, axis_, first, first + count), type_};
  }

  Input Steps(int64_t first, int64_t count) const {
    if (!is_uneven_) return {steps_, PartOf(type_)};
    return {Sliced(std::get<Tensor>(steps_), axis_, first, first + count), PartOf(type_)};
  }

  Graph& graph_;
  const Tensor& x_;
  const int axis_;
  DType type_;
  Operand steps_;                    // one number, or one between each two samples
  std::optional<Tensor> is_uneven_;  // only with coordinates
};

Tensor Gradient(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor& x = call.tensor(0);
  if (x.dtype == DType::kBool) Fail(SW_WRONG_TYPE, "not defined for bool; convert with astype");
  const std::optional<int64_t> named = call.option<int64_t>(2);
  if (!named && x.layout.rank() != 1) {
    Fail(SW_WRONG_TYPE, "an array of shape ", ToString(x.shape()), " needs an axis");
  }
  const int axis = NormalizeAxis(named.value_or(0), x.layout.rank());
  const int64_t order = call.option<int64_t>(3).value_or(1);
  if (order != 1 && order != 2) Fail(SW_INVALID_ARGUMENT, "edge_order must be 1 or 2, not ", order);
  const int64_t extent = x.shape()[axis];
  if (extent <= order) {
    Fail(SW_INVALID_ARGUMENT, "edge_order ", order, " needs at least ", order + 1,
         " elements along axis ", axis, " of shape ", ToString(x.shape()));
  }
  const DType dtype = IsInexact(x.dtype) ? x.dtype : graph.device().DefaultFloat();
  const Differences differences(graph, x, axis, dtype, call.option<Operand>(1).value_or(1.0));
  Tensor result = graph.Temporary(dtype, DenseLike(x.layout));
  if (x.layout.count() == 0) return result;
  if (extent > 2) graph.Assign(Sliced(result, axis, 1, -1), differences.Central(extent - 2));
  graph.Assign(Sliced(result, axis, 0, 1),
               order == 1 ? differences.Linear<1>(0, 1) : differences.Quadratic(kAtFirst, 0, 1));
  graph.Assign(Sliced(result, axis, -1, extent),
               order == 1 ? differences.Linear<1>(extent - 2, 1)
                          : differences.Quadratic(kAtLast, extent - 3, 1));
  return result;
}

}  // namespace

void AddGradientOps(std::vector<Op>& ops) {
  ops.push_back({"gradient",
                 "The derivative along an axis by central differences, and at the ends by "
                 "one-sided ones of order 1 or 2. The spacing is a number or a vector of "
                 "coordinates. Only a vector may omit the axis, but Python gives a tuple for "
                 "several axes, as NumPy does.",
                 {kArrayParameter,
                  {"spacing", SW_PARAMETER_OPERAND, "1.0"},
                  KeywordOnly({"axis", SW_PARAMETER_INTEGER, "None"}),
                  {"edge_order", SW_PARAMETER_INTEGER, "1"}},
                 Gradient});
}

}  // namespace sw
