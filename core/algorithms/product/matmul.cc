#include "core/algorithms/product/matmul.h"

#include <algorithm>
#include <numeric>

#include "core/algorithms/product/regrouping.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/compiler/math/complex.h"
#include "core/device/traits.h"
#include "stridewise/view.h"

namespace sw {
namespace {

bool Has(uint32_t axes, size_t axis) { return ((axes >> axis) & 1) != 0; }

Tensor Repeated(const Tensor& x, const Dims& shape) {
  return x.WithLayout(Broadcast(x.layout, shape));
}

// The factors of a contraction, which have one shape.
struct Contraction {
  std::array<Tensor, 2> factors;
  uint32_t axes;
  Dims order;

  const Dims& shape() const { return factors[0].shape(); }
  std::array<int64_t, 2> sides() const {
    return SidesOf(factors[0].layout, factors[1].layout, axes);
  }

  Layout ResultLayout() const {
    Dims extents = shape();
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      if (Has(axes, axis)) extents[axis] = 1;
    }
    CheckShape(extents, sizeof(Complex));
    return Layout::Dense(extents, order);
  }

  void Split(const AxisCut& cut) {
    const auto axis = static_cast<int64_t>(cut.axis);
    for (Tensor& factor : factors) factor = WithSplitAxis(factor, axis, cut.inner);
    const uint32_t earlier = axes & ((uint32_t{2} << axis) - 1);
    axes = earlier | (axes >> axis << (axis + 1));
    for (int64_t& other : order) other += other > axis ? 1 : 0;
    order.insert(std::ranges::find(order, axis) + 1, axis + 1);
  }
};

// Halves stay as they are for matrix units.
DType MultipliedAs(const Graph& graph, const Contraction& x, DType dtype) {
  const DType common = Promote(x.factors[0].dtype, x.factors[1].dtype, graph.device());
  return IsHalf(common) && (dtype == common || dtype == DType::kFloat32) ? common : SummedAs(dtype);
}

Tensor AddProduct(Graph& graph, Contraction x, DType dtype) {
  const Layout layout = x.ResultLayout();
  for (const Tensor& factor : x.factors) {
    while (x.shape().size() < SW_MAX_RANK) {
      const std::optional<AxisCut> cut = FindMergedAxes(graph, factor);
      if (!cut) break;
      x.Split(*cut);
    }
  }
  const DType as = MultipliedAs(graph, x, dtype);
  return graph.Product(dtype, {x.factors[0], as}, {x.factors[1], as}, x.axes, x.ResultLayout())
      .WithLayout(layout);
}

// Appends an axis for the real and the imaginary part.
Tensor AsParts(const Tensor& z) {
  Tensor parts = PartView(z, 0);
  parts.layout.shape.push_back(2);
  parts.layout.strides.push_back(1);
  return parts;
}

ir::Value TimesIUnlessZero(E x) {
  return Select(x[1] == x[1].Like(0), x[0], ir::Value(-x[0].imaginary(), x[0].real()));
}

// As real numbers, the elements of `a` alternate between real and imaginary parts. So each element
// of `b` is followed by i times itself, and one real product does the work with nothing wasted.
Tensor AddComplexProduct(Graph& graph, const Contraction& x, DType dtype) {
  const size_t rank = x.shape().size();
  const Tensor a = Converted(graph, WithoutRepeats(x.factors[0]), dtype);
  const Tensor b = WithNewAxis(WithoutRepeats(x.factors[1]), rank);
  const Tensor pairs =
      Compute(graph, dtype, {{b, dtype}, {graph.Iota(2), DType::kInt32}}, TimesIUnlessZero, 4);
  Dims order(rank + 1);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t axis) {
    return axis == rank || Has(x.axes, axis) ? 1 : a.shape()[axis] > 1 ? 0 : 2;
  });
  const Tensor doubled = graph.Copy(pairs, Layout::Dense(pairs.shape(), order));

  Dims shape = x.shape();
  shape.insert(shape.end(), {2, 2});
  Contraction real{
      {Repeated(WithNewAxis(AsParts(a), rank + 1), shape), Repeated(AsParts(doubled), shape)},
      x.axes | (uint32_t{1} << rank),
      x.order};
  real.order.insert(real.order.end(), {std::ssize(x.order), std::ssize(x.order) + 1});
  return {AddProduct(graph, std::move(real), PartOf(dtype)).storage, dtype, x.ResultLayout()};
}

// Drops the axes of extent 1 among the first so many.
Tensor Squeezed(Tensor x, DimSpan shape, size_t count) {
  for (size_t axis = count; axis-- > 0;) {
    if (shape[axis] != 1) continue;
    x.layout.shape.erase(x.layout.shape.begin() + axis);
    x.layout.strides.erase(x.layout.strides.begin() + axis);
  }
  return x;
}

}  // namespace

DType SummedAs(DType dtype) {
  if (dtype == DType::kBool) return DType::kFloat32;
  return IsInteger(dtype) ? UnsignedOfBits(std::max(Bits(dtype), 32)) : ComputedAs(dtype);
}

Tensor Contract(Graph& graph, const Tensor& a, const Tensor& b, uint32_t axes, DType dtype,
                Dims order) {
  const Dims shape = BroadcastShapes(a.shape(), b.shape());
  CheckShape(shape, 1);
  if (order.empty()) {
    order.resize(shape.size());
    std::iota(order.begin(), order.end(), 0);
  }
  const Contraction x{{Repeated(a, shape), Repeated(b, shape)}, axes, std::move(order)};
  if (ElementCount(shape) == 0) return Filled(graph, Scalar(false), dtype, x.ResultLayout());
  const bool has_tiles =
      std::ranges::min(x.sides()) > 1 && x.ResultLayout().count() < ElementCount(shape);
  const bool takes_parts = IsComplex(dtype) && has_tiles && shape.size() + 2 <= SW_MAX_RANK;
  return takes_parts ? AddComplexProduct(graph, x, dtype) : AddProduct(graph, x, dtype);
}

Tensor MatrixProduct(Graph& graph, const Tensor& a, const Tensor& b, DType dtype) {
  const auto batch_of = [](const Tensor& x) {
    return DimSpan(x.shape()).first(x.layout.rank() - 2);
  };
  Dims shape = BroadcastShapes(batch_of(a), batch_of(b));
  const auto stack = [&](const Tensor& x) {
    Dims all = shape;
    all.insert(all.end(), x.shape().end() - 2, x.shape().end());
    return Squeezed(Repeated(x, all), shape, shape.size());
  };
  const Tensor left = stack(a);
  const size_t depth_axis = left.layout.rank() - 1;
  const Tensor product =
      Contract(graph, WithNewAxis(left, depth_axis + 1), WithNewAxis(stack(b), depth_axis - 1),
               uint32_t{1} << depth_axis, dtype);
  shape.insert(shape.end(), {a.shape()[a.layout.rank() - 2], b.shape().back()});
  return product.WithLayout(Layout::RowMajor(shape));
}

Tensor DotProduct(Graph& graph, const Tensor& a, const Tensor& b, DType dtype) {
  const Dims all = BroadcastShapes(a.shape(), b.shape());
  const ElementFunction conjugate = [](E z) { return math::complex::Conjugate(z[0]); };
  const Tensor left =
      IsComplex(a.dtype) ? Compute(graph, a.dtype, a.dtype, {WithoutRepeats(a)}, conjugate) : a;
  const Tensor product =
      Contract(graph, Repeated(left, all), b, uint32_t{1} << (all.size() - 1), dtype);
  return product.WithLayout(Layout::RowMajor(DimSpan(all).first(all.size() - 1)));
}

std::optional<Tensor> TrySumAsProduct(Graph& graph, const Tensor& x, uint32_t axes, DType dtype) {
  if (graph.nodes().empty() || x.dtype != dtype || Bits(dtype) < 32) return std::nullopt;
  const Node& node = graph.nodes().back();
  if (node.target != x || node.function == nullptr || node.reduction ||
      node.op != std::string_view("multiply")) {
    return std::nullopt;
  }
  const auto* a = std::get_if<Tensor>(&node.inputs[0].source);
  const auto* b = std::get_if<Tensor>(&node.inputs[1].source);
  if (a == nullptr || b == nullptr || x.layout.count() == 0) return std::nullopt;
  const Contraction product{{*a, *b}, axes, MemoryOrder(x.layout)};
  // With a short side, a reduction is as fast, and fuses with more.
  const int64_t depth = x.layout.count() / product.ResultLayout().count();
  if (std::min(std::ranges::min(product.sides()), depth) <= kFewRows) return std::nullopt;
  return Contract(graph, product.factors[0], product.factors[1], axes, dtype, product.order);
}

}  // namespace sw
