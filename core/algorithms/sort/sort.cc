// Turns every sort into an ascending one of contiguous rows of unsigned keys. Elementwise nodes
// make the keys and undo them, and so deal with dtypes, strides and alignment.

#include "core/algorithms/sort/sort.h"

#include <algorithm>

#include "core/algorithms/sort/rows.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using ir::Value;

DType KeyType(DType dtype) { return UnsignedOfBits(std::max(Bits(dtype), 32)); }

Tensor Reinterpreted(Tensor tensor, DType dtype) {
  tensor.dtype = dtype;
  return tensor;
}

Value SignBit(Value bits) {
  return bits.builder().Constant(bits.type(), uint64_t{1} << (Bits(bits.type()) - 1));
}

// The mask of a float dtype's fraction bits, which is also the number of its negative NaNs.
uint64_t FractionMask(DType dtype) {
  const int bits = dtype == DType::kBfloat16  ? 7
                   : dtype == DType::kFloat16 ? 10
                   : dtype == DType::kFloat32 ? 23
                                              : 52;
  return (uint64_t{1} << bits) - 1;
}

// Floats are ordered by their bits alone, since a device may take subnormals for zeros. Subtracting
// the count of negative NaNs makes -inf the lowest key, and wraps those around to the top.
Value FloatToKey(E in) {
  const Value sign = SignBit(in[0]);
  return Select(in[0] < sign, in[0] ^ sign, ~in[0]) - in[1];
}

Value KeyToFloat(E in) {
  const Value ordered = in[0] + in[1];
  const Value sign = SignBit(ordered);
  return Select(ordered < sign, ~ordered, ordered ^ sign);
}

Value FlipSign(E in) { return in[0] ^ SignBit(in[0]); }

Ties TiesOf(DType dtype) {
  if (!IsFloat(dtype)) return {};
  const uint64_t zero = (uint64_t{1} << (Bits(dtype) - 1)) - FractionMask(dtype);
  return {.twin = zero - 1, .twin_rank = zero, .highest_rank = 2 * zero};
}

// Maps elements one to one onto unsigned keys of the same order.
Tensor ToKeys(Graph& graph, const Tensor& x) {
  const DType bits = UnsignedOfBits(Bits(x.dtype));
  const DType key = KeyType(x.dtype);
  if (IsFloat(x.dtype)) {
    return Compute(graph, key, bits, {Reinterpreted(x, bits), Scalar(FractionMask(x.dtype))},
                   FloatToKey);
  }
  return IsSigned(x.dtype) ? Compute(graph, key, bits, {x}, FlipSign) : Converted(graph, x, key);
}

// The inverse of ToKeys. The result has the given dense layout.
Tensor FromKeys(Graph& graph, const Tensor& keys, DType dtype, const Layout& layout) {
  const DType bits = UnsignedOfBits(Bits(dtype));
  if (IsFloat(dtype)) {
    const Tensor floats =
        Compute(graph, bits, bits, {keys, Scalar(FractionMask(dtype))}, KeyToFloat);
    return Reinterpreted(graph.Copy(floats, layout), dtype);
  }
  if (IsSigned(dtype)) return graph.Copy(Compute(graph, dtype, bits, {keys}, FlipSign), layout);
  return graph.Copy(Converted(graph, keys, dtype), layout);
}

// Keys that are equal wherever the elements sort as equal.
Tensor ToRanks(Graph& graph, const Tensor& x) {
  Tensor keys = ToKeys(graph, x);
  if (!IsFloat(x.dtype)) return keys;
  const Ties ties = TiesOf(x.dtype);
  const DType type = keys.dtype;
  return Compute(graph, type, type, {keys, Scalar(ties.twin), Scalar(ties.highest_rank)}, [](E in) {
    return Min(Select(in[0] == in[1], in[0] + in[0].Like(1), in[0]), in[2]);
  });
}

// A stable descending sort is the ascending one of the reversed array, reversed again.
Tensor Oriented(Tensor x, int axis, bool descending) {
  if (descending && x.shape()[axis] > 1) {
    x.layout.offset += (x.shape()[axis] - 1) * x.layout.strides[axis];
    x.layout.strides[axis] *= -1;
  }
  return x;
}

Tensor SortRows(Graph& graph, const Tensor& keys, int key_bits, int axis, bool gives_positions,
                Ties ties) {
  Dims order = MemoryOrder(keys.layout);
  order.erase(std::ranges::find(order, axis));
  order.push_back(axis);
  const RowSort sort = {graph.Copy(keys, Layout::Dense(keys.shape(), order)), keys.shape()[axis],
                        key_bits, gives_positions, ties};
  if (graph.device().is_host()) return SortRowsOnHost(graph, sort);
  return SuitsSortByDigits(sort, graph.device()) ? SortRowsByDigits(graph, sort)
                                                 : SortRowsByMerging(graph, sort);
}

// Returns the tensor in the dtype and layout, and copies it only if either differs.
Tensor AsResult(Graph& graph, const Tensor& tensor, DType dtype, const Layout& layout) {
  if (tensor.dtype == dtype && tensor.layout == layout) return tensor;
  return graph.Copy(Converted(graph, tensor, dtype), layout);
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

Tensor Sort(Graph& graph, const Tensor& x, int axis, bool descending) {
  const Layout layout = DenseLike(x.layout);
  if (layout.count() == 0) return graph.Temporary(x.dtype, layout);
  if (IsComplex(x.dtype)) {
    const Tensor sorted = TakeAlong(graph, x, ArgSort(graph, x, axis, descending), axis);
    return AsResult(graph, sorted, x.dtype, layout);
  }
  const Tensor keys = ToKeys(graph, Oriented(x, axis, descending));
  const Tensor sorted = Oriented(SortRows(graph, keys, Bits(x.dtype), axis, false, TiesOf(x.dtype)),
                                 axis, descending);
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
      Oriented(SortRows(graph, ranks, Bits(x.dtype), axis, true, {}), axis, descending);
  if (descending) {
    positions = Compute(graph, dtype, dtype, {Scalar(x.shape()[axis] - 1), positions},
                        [](E in) { return in[0] - in[1]; });
  }
  return AsResult(graph, positions, dtype, layout);
}

}  // namespace sw
