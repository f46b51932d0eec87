// Turns every sort into an ascending one of contiguous rows of unsigned keys. Elementwise nodes
// make the keys and undo them, and so deal with dtypes, strides and alignment. A stable descending
// sort is the ascending one of the reversed array, reversed again.

#include "core/algorithms/sort/sort.h"

#include <algorithm>

#include "core/algorithms/sort/keys.h"
#include "core/algorithms/sort/rows.h"
#include "core/algorithms/tensors.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using ir::Value;

Tensor SortAlong(Graph& graph, const Tensor& keys, int key_bits, int axis, bool gives_positions,
                 Ties ties) {
  Dims order = MemoryOrder(keys.layout);
  order.erase(std::ranges::find(order, axis));
  order.push_back(axis);
  const RowSort sort = {graph.Copy(keys, Layout::Dense(keys.shape(), order)), keys.shape()[axis],
                        key_bits, gives_positions, ties};
  return SortRows(graph, sort);
}

Tensor Part(Tensor x, int part) {
  x.dtype = PartOf(x.dtype);
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    x.layout.strides[axis] = x.shape()[axis] > 1 ? 2 * x.layout.strides[axis] : 0;
  }
  x.layout.offset = (2 * x.layout.offset) + part;
  return x;
}

// Sorts by the minor key and then by the major one. NumPy puts last the numbers with a NaN in their
// imaginary part, in their real part, and in both, each in the order of the part that is left.
Tensor ArgSortComplex(Graph& graph, const Tensor& x, int axis, bool descending) {
  const DType type = KeyType(PartOf(x.dtype));
  const Tensor real = ToRanks(graph, Part(x, 0));
  const Tensor imaginary = ToRanks(graph, Part(x, 1));
  const Scalar nan = TiesOf(PartOf(x.dtype)).highest_rank;
  const Tensor minor = Compute(graph, type, type, {real, imaginary, nan},
                               [](E in) { return Select(in[1] == in[2], in[0], in[1]); });
  const Tensor major = Compute(graph, type, type, {real, imaginary, nan}, [](E in) {
    const Value nan = in[2];
    return Select(in[0] == nan, nan + Select(in[1] == nan, nan.Like(2), nan.Like(1)),
                  Select(in[1] == nan, nan, in[0]));
  });
  const Tensor first = ArgSort(graph, minor, axis, descending);
  const Tensor second = ArgSort(graph, TakeAlong(graph, major, first, axis), axis, descending);
  return TakeAlong(graph, first, second, axis);
}

}  // namespace

Tensor SortRows(Graph& graph, const RowSort& sort) {
  if (graph.device().is_host()) return SortRowsOnHost(graph, sort);
  return SuitsSortByDigits(sort, graph.device()) ? SortRowsByDigits(graph, sort)
                                                 : SortRowsByMerging(graph, sort);
}

Tensor Sort(Graph& graph, const Tensor& x, int axis, bool descending) {
  const Layout layout = DenseLike(x.layout);
  if (layout.count() == 0) return graph.Temporary(x.dtype, layout);
  if (IsComplex(x.dtype)) {
    const Tensor sorted = TakeAlong(graph, x, ArgSort(graph, x, axis, descending), axis);
    return AsResult(graph, sorted, x.dtype, layout);
  }
  const Tensor keys = ToKeys(graph, Oriented(x, axis, descending));
  const Tensor sorted = Oriented(
      SortAlong(graph, keys, Bits(x.dtype), axis, false, TiesOf(x.dtype)), axis, descending);
  if (sorted.dtype == x.dtype) return AsResult(graph, sorted, x.dtype, layout);
  return FromKeys(graph, sorted, x.dtype, layout);
}

Tensor ArgSort(Graph& graph, const Tensor& x, int axis, bool descending) {
  const DType dtype = graph.device().DefaultInteger();
  const Layout layout = DenseLike(x.layout);
  if (layout.count() == 0) return graph.Temporary(dtype, layout);
  if (IsComplex(x.dtype)) {
    return AsResult(graph, ArgSortComplex(graph, x, axis, descending), dtype, layout);
  }
  const Tensor ranks = ToRanks(graph, Oriented(x, axis, descending));
  Tensor positions =
      Oriented(SortAlong(graph, ranks, Bits(x.dtype), axis, true, {}), axis, descending);
  if (descending) {
    positions = Compute(graph, dtype, dtype, {Scalar(x.shape()[axis] - 1), positions},
                        [](E in) { return in[0] - in[1]; });
  }
  return AsResult(graph, positions, dtype, layout);
}

}  // namespace sw
