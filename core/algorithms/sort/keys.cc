#include "core/algorithms/sort/keys.h"

#include <algorithm>

#include "core/algorithms/tensors.h"
#include "core/compiler/graph/promotion.h"

namespace sw {
namespace {

using ir::Value;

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

// All bits for a negative float, and the sign alone for another.
Value FlippedBits(Value bits) {
  const Value integer = Bitcast(bits, SignedOfBits(Bits(bits.type())));
  return Bitcast(integer >> integer.Like(Bits(bits.type()) - 1), bits.type()) | SignBit(bits);
}

// Floats are ordered by their bits alone, since a device may take subnormals for zeros. Subtracting
// the count of negative NaNs makes -inf the lowest key, and wraps those around to the top.
Value FloatToKey(E in) { return (in[0] ^ FlippedBits(in[0])) - in[1]; }

Value KeyToFloat(E in) {
  const Value ordered = in[0] + in[1];
  return ordered ^ FlippedBits(~ordered);
}

Value FlipSign(E in) { return in[0] ^ SignBit(in[0]); }

}  // namespace

DType KeyType(DType dtype) { return UnsignedOfBits(std::max(Bits(dtype), 32)); }

Ties TiesOf(DType dtype) {
  if (!IsFloat(dtype)) return {};
  const uint64_t zero = (uint64_t{1} << (Bits(dtype) - 1)) - FractionMask(dtype);
  return {.twin = zero - 1, .twin_rank = zero, .highest_rank = 2 * zero};
}

Tensor ToKeys(Graph& graph, const Tensor& x) {
  const DType bits = UnsignedOfBits(Bits(x.dtype));
  const DType key = KeyType(x.dtype);
  if (IsFloat(x.dtype)) {
    return Compute(graph, key, bits, {Reinterpreted(x, bits), Scalar(FractionMask(x.dtype))},
                   FloatToKey);
  }
  return IsSigned(x.dtype) ? Compute(graph, key, bits, {x}, FlipSign) : Converted(graph, x, key);
}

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

Tensor ToRanks(Graph& graph, const Tensor& x) {
  Tensor keys = ToKeys(graph, x);
  if (!IsFloat(x.dtype)) return keys;
  const Ties ties = TiesOf(x.dtype);
  const DType type = keys.dtype;
  return Compute(graph, type, type, {keys, Scalar(ties.twin), Scalar(ties.highest_rank)}, [](E in) {
    return Min(Select(in[0] == in[1], in[0] + in[0].Like(1), in[0]), in[2]);
  });
}

}  // namespace sw
