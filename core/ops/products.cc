// The ops that sum products along axes of two arrays.

#include "core/ops/products.h"

#include <algorithm>
#include <numeric>

#include "core/algorithms/product/matmul.h"
#include "core/algorithms/tensors.h"
#include "core/base/error.h"
#include "core/compiler/graph/promotion.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

DType ProductType(const OpCall& call) {
  return Promote(call.tensor(0).dtype, call.tensor(1).dtype, call.graph.device());
}

template <typename... Parts>
[[noreturn]] void RefuseShapes(const OpCall& call, const Parts&... reason) {
  Fail(SW_INVALID_ARGUMENT, "cannot multiply shapes ", ToString(call.tensor(0).shape()), " and ",
       ToString(call.tensor(1).shape()), ": ", reason...);
}

void CheckHaveAxes(const OpCall& call) {
  if (call.tensor(0).shape().empty() || call.tensor(1).shape().empty()) {
    RefuseShapes(call, "each needs at least one axis");
  }
}

void CheckSummedExtents(const OpCall& call, int64_t first, int64_t second) {
  if (first != second) RefuseShapes(call, "the summed axes have lengths ", first, " and ", second);
}

// Of two shapes of one call, apart from so many axes at their ends.
void CheckBroadcastable(const OpCall& call, const Dims& a, const Dims& b, size_t own_axes) {
  for (size_t from_end = own_axes + 1; from_end <= std::min(a.size(), b.size()); ++from_end) {
    const int64_t first = a[a.size() - from_end];
    const int64_t second = b[b.size() - from_end];
    if (first != second && first != 1 && second != 1) {
      RefuseShapes(call, "cannot broadcast lengths ", first, " and ", second);
    }
  }
}

Tensor Matmul(const OpCall& call) {
  CheckHaveAxes(call);
  const auto [x1, x2, dtype] = FactorsOf(call, 2);
  const bool is_row = x1.layout.rank() == 1;
  const bool is_column = x2.layout.rank() == 1;
  const Tensor a = is_row ? Reshaped(call.graph, x1, {1, x1.shape()[0]}) : x1;
  const Tensor b = is_column ? Reshaped(call.graph, x2, {x2.shape()[0], 1}) : x2;
  CheckSummedExtents(call, a.shape().back(), b.shape()[b.layout.rank() - 2]);
  CheckBroadcastable(call, a.shape(), b.shape(), 2);

  const Tensor product = MatrixProduct(call.graph, a, b, dtype);
  Dims shape = product.shape();
  if (is_row) shape.erase(shape.end() - 2);
  if (is_column) shape.pop_back();
  return Reshaped(call.graph, product, shape);
}

// For each array, in pairs, and not negative.
std::vector<Dims> SummedAxes(const OpCall& call) {
  const std::array ranks = {call.tensor(0).layout.rank(), call.tensor(1).layout.rank()};
  std::optional<std::vector<Dims>> named = call.option<std::vector<Dims>>(2);
  if (const std::optional<Dims> flat = call.option<Dims>(2)) {
    named.emplace();
    for (const int64_t axis : *flat) named->push_back({axis});
  }
  if (named) {
    std::vector<Dims>& axes = *named;
    if (axes.size() != 2 || axes[0].size() != axes[1].size()) {
      Fail(SW_INVALID_ARGUMENT, "axes must be a number, or two lists of the same length");
    }
    for (size_t i = 0; i < 2; ++i) {
      AxisMask(axes[i], ranks[i]);  // refuses repeats
      for (int64_t& axis : axes[i]) axis = NormalizeAxis(axis, ranks[i]);
    }
    return axes;
  }
  const int64_t count = call.option<int64_t>(2).value_or(2);
  if (count < 0 || std::cmp_greater(count, std::min(ranks[0], ranks[1]))) {
    RefuseShapes(call, "they do not both have ", count, " axes to sum");
  }
  std::vector<Dims> axes(2, Dims(count));
  std::iota(axes[0].begin(), axes[0].end(), static_cast<int64_t>(ranks[0]) - count);
  std::iota(axes[1].begin(), axes[1].end(), 0);
  return axes;
}

// A matrix with the summed axes along its rows. Appends the other axes' extents to `kept`.
Tensor AsRows(Graph& graph, const Tensor& x, const Dims& summed, Dims& kept) {
  Dims order;
  for (int64_t axis = 0; axis < std::ssize(x.shape()); ++axis) {
    if (std::ranges::count(summed, axis) > 0) continue;
    order.push_back(axis);
    kept.push_back(x.shape()[axis]);
  }
  order.insert(order.end(), summed.begin(), summed.end());
  const Layout moved = Permute(x.layout, order);
  const DimSpan extents = moved.shape;
  const Dims shape = {ElementCount(extents.first(extents.size() - summed.size())),
                      ElementCount(extents.last(summed.size()))};
  return Reshaped(graph, x.WithLayout(moved), shape);
}

Tensor Tensordot(const OpCall& call) {
  const std::vector<Dims> axes = SummedAxes(call);
  for (size_t i = 0; i < axes[0].size(); ++i) {
    CheckSummedExtents(call, call.tensor(0).shape()[axes[0][i]],
                       call.tensor(1).shape()[axes[1][i]]);
  }
  Dims shape;
  const Tensor a = AsRows(call.graph, call.tensor(0), axes[0], shape);
  Tensor b = AsRows(call.graph, call.tensor(1), axes[1], shape);
  b.layout = MoveAxis(b.layout, 1, 0);
  const DType dtype = ProductType(call);
  CheckShape(shape, ItemSize(dtype));
  return Reshaped(call.graph, MatrixProduct(call.graph, a, b, dtype), shape);
}

Tensor Vecdot(const OpCall& call) {
  CheckHaveAxes(call);
  const auto with_axis_last = [axis = call.option<int64_t>(2).value_or(-1)](const Tensor& x) {
    const size_t rank = x.layout.rank();
    return x.WithLayout(MoveAxis(x.layout, NormalizeAxis(axis, rank), static_cast<int>(rank) - 1));
  };
  const Tensor a = with_axis_last(call.tensor(0));
  const Tensor b = with_axis_last(call.tensor(1));
  CheckSummedExtents(call, a.shape().back(), b.shape().back());
  CheckBroadcastable(call, a.shape(), b.shape(), 1);
  return DotProduct(call.graph, a, b, ProductType(call));
}

}  // namespace

TypedFactors FactorsOf(const OpCall& call, size_t dtype_parameter) {
  const DType common = ProductType(call);
  const DType dtype = call.option<DType>(dtype_parameter).value_or(common);
  CheckConvertible(common, dtype);
  const bool narrows = dtype != common && !CastsSafely(common, dtype, call.graph.device());
  const auto factor = [&](size_t i) {
    return narrows ? Converted(call.graph, call.tensor(i), dtype) : call.tensor(i);
  };
  return {factor(0), factor(1), dtype};
}

void AddProductOps(std::vector<Op>& ops) {
  const Parameter x1{"x1", SW_PARAMETER_ARRAY};
  const Parameter x2{"x2", SW_PARAMETER_ARRAY};
  ops.push_back(
      {"matmul",
       "The matrix product over the last two axes; the others are broadcast. A vector is "
       "a row on the left and a column on the right. A dtype is that of the sums and the result.",
       {x1, x2, KeywordOnly(kDTypeParameter)},
       Matmul});
  ops.push_back({"tensordot",
                 "The sum of products over pairs of axes: the last `axes` of x1 with the first of "
                 "x2, or those in two lists.",
                 {x1, x2, {"axes", SW_PARAMETER_INTEGER_LISTS, "2"}},
                 Tensordot});
  ops.push_back({"vecdot",
                 "The dot product along an axis, with x1 conjugated; the other axes are broadcast.",
                 {x1, x2, {"axis", SW_PARAMETER_INTEGER, "-1"}},
                 Vecdot});
}

}  // namespace sw
