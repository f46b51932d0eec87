// The algebraic functions of complex.h.

#include "core/compiler/math/complex.h"

#include <limits>

#include "core/compiler/math/exact.h"

namespace sw::math::complex {
namespace {

using exact::ByWidth;
using ir::Value;

// One of three factors: for a z near the top of the range, near the bottom, or elsewhere.
Value ByRange(Value z, double if_huge, double if_tiny) {
  const Value size = LargerPart(z);
  return Select(size > ByWidth(size, 0x1p125, 0x1p1021), size.Like(if_huge),
                Select(size < ByWidth(size, 0x1p-90, 0x1p-950), size.Like(if_tiny), size.Like(1)));
}

// Brings z to where sums of its parts do not overflow, and their last places are normal numbers.
Value Moderate(Value z) { return Scale(z, ByRange(z, 0x1p-2, 0x1p60)); }

// A subnormal x over the smallest normal number, from its bits, which no device flushes.
Value Magnified(Value x) {
  const DType word = UnsignedOfBits(Bits(x.type()));
  const Value one = x.Like(1);
  return exact::TimesSign(Bitcast(Bitcast(Abs(x), word) | Bitcast(one, word), x.type()) - one, x);
}

}  // namespace

// Smith's method.
Value Divide(Value x, Value y) {
  const Value zero = x.real().Like(0);
  const Value is_real = y.imaginary() == zero;
  const Value is_steep = Abs(y.real()) < Abs(y.imaginary());
  const Value top = Select(is_steep, OverI(Moderate(x)), Moderate(x));
  const Value bottom = Select(is_steep, OverI(Moderate(y)), Moderate(y));
  const Value slope = bottom.imaginary() / bottom.real();
  const Value divisor = Select(is_real, y.real(), bottom.real() + (bottom.imaginary() * slope));
  const Value dividend = Select(is_real, x, top + Scale(OverI(top), slope));
  const Value factor =
      Select(is_real, zero.Like(1), ByRange(x, 0x1p2, 0x1p-60) * ByRange(y, 0x1p-2, 0x1p60));
  return Scale({dividend.real() / divisor, dividend.imaginary() / divisor}, factor);
}

Value Reciprocal(Value z) { return Divide(z.Like(1), z); }
Value Conjugate(Value z) { return {z.real(), -z.imaginary()}; }
Value Modulus(Value z) { return Hypot(z.real(), z.imaginary()); }
Value Round(Value z) { return {exact::Round(z.real()), exact::Round(z.imaginary())}; }

Value Sign(Value z) {
  const Value is_subnormal = LargerPart(z) < ByWidth(z.real(), 0x1p-126, 0x1p-1022);
  const Value moderate =
      Select(is_subnormal, {Magnified(z.real()), Magnified(z.imaginary())}, Moderate(z));
  const Value modulus = Modulus(moderate);
  return Select(modulus == modulus.Like(0), z.Like(0),
                {moderate.real() / modulus, moderate.imaginary() / modulus});
}

Value Sqrt(Value z) {
  const Value x = z.real();
  const Value y = z.imaginary();
  const Value moderate = Moderate(z);
  const Value mean = (Abs(moderate.real()) + Modulus(moderate)) * x.Like(0.5);
  const Value larger = ir::Sqrt(mean) * ByRange(z, 2, 0x1p-30);
  const Value smaller = Select(larger == x.Like(0), larger, Abs(y) / (larger + larger));
  const Value is_left = x < x.Like(0);
  const Value root(Select(is_left, smaller, larger),
                   exact::CopySign(Select(is_left, larger, smaller), y));
  return Select(exact::IsInf(y), {x.Like(std::numeric_limits<double>::infinity()), y}, root);
}

}  // namespace sw::math::complex
