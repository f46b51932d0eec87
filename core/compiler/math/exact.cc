#include "core/compiler/math/exact.h"

#include <limits>

namespace sw::math::exact {
namespace {

using ir::Value;

Value Infinity(Value like) { return like.Like(std::numeric_limits<double>::infinity()); }
Value BitsOf(Value x) { return Bitcast(x, UnsignedOfBits(Bits(x.type()))); }

Value SignOf(Value x) {
  const Value bits = BitsOf(x);
  return bits & x.builder().Constant(bits.type(), uint64_t{1} << (Bits(x.type()) - 1));
}

// Veltkamp's split into halves whose products are exact.
Pair Split(Value x) {
  const Value scaled = x * ByWidth(x, 0x1p12 + 1, 0x1p27 + 1);
  const Value high = scaled - (scaled - x);
  return {high, x - high};
}

}  // namespace

Value IsInf(Value x) { return Abs(x) == Infinity(x); }
Value IsFinite(Value x) { return Abs(x) < Infinity(x); }

Value SignBit(Value x) {
  const Value bits = Bitcast(x, SignedOfBits(Bits(x.type())));
  return bits < bits.Like(0);
}

Value CopySign(Value magnitude, Value sign) {
  return Bitcast((BitsOf(magnitude) ^ SignOf(magnitude)) | SignOf(sign), sign.type());
}

Value TimesSign(Value x, Value sign) { return Bitcast(BitsOf(x) ^ SignOf(sign), x.type()); }

Value Ceil(Value x) { return -Floor(-x); }
Value Trunc(Value x) { return TimesSign(Floor(Abs(x)), x); }

Value Round(Value x) {
  // From here up floats are whole, so adding it rounds.
  const Value whole = ByWidth(x, 0x1p23, 0x1p52);
  return Select(Abs(x) < whole, TimesSign((Abs(x) + whole) - whole, x), x);
}

Pair Sum(Value a, Value b) {
  const Value sum = a + b;
  const Value from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Pair Product(Value a, Value b) {
  const Pair x = Split(a);
  const Pair y = Split(b);
  const Value product = a * b;
  const Value most = (((x.high * y.high) - product) + (x.high * y.low)) + (x.low * y.high);
  return {product, most + (x.low * y.low)};
}

}  // namespace sw::math::exact
