// The functions of complex.h that are made of logarithms.

#include <numbers>

#include "core/compiler/math/complex.h"
#include "core/compiler/math/exact.h"

namespace sw::math::complex {
namespace {

using exact::ByWidth;
using exact::CopySign;
using exact::IsInf;
using ir::Value;
using std::numbers::ln2;
using std::numbers::pi;

Value IsZero(Value x) { return x == x.Like(0); }

// Whether 1 is lost beside the square of z, so that the inverse functions have their limiting
// forms.
Value IsLarge(Value z) {
  const Value limit = ByWidth(z.real(), 0x1p13, 0x1p28);
  return (Abs(z.real()) > limit) | (Abs(z.imaginary()) > limit);
}

// log |z|, but with an absolute error near |z| = 1.
Value LogOfModulus(Value z) {
  const Value size = LargerPart(z);
  const Value is_huge = size > size.Like(0x1p100);
  const Value is_tiny = size < size.Like(0x1p-100);
  const auto choose = [&](double if_huge, double if_tiny, double otherwise) {
    return Select(is_huge, size.Like(if_huge),
                  Select(is_tiny, size.Like(if_tiny), size.Like(otherwise)));
  };
  return ir::Log(Modulus(Scale(z, choose(0.5, 0x1p60, 1)))) + choose(ln2, -60 * ln2, 0);
}

// x^2 + y^2 + term, with little lost where they cancel.
Value SquaresPlus(Value z, Value term) {
  const exact::Pair xx = exact::Product(z.real(), z.real());
  const exact::Pair yy = exact::Product(z.imaginary(), z.imaginary());
  const exact::Pair squares = exact::Sum(xx.high, yy.high);
  return (squares.high + term) + (squares.low + (xx.low + yy.low));
}

// log |z|, given |z|^2 - 1 for use near the unit circle.
Value LogOfModulus(Value z, Value excess) {
  return Select(Abs(excess) < excess.Like(0.75), ir::Log1p(excess) * excess.Like(0.5),
                LogOfModulus(z));
}

// What the inverse sine and cosine of x + iy are made of, for x and y that are not negative. The
// formulas are Kahan's, from "Branch cuts for complex elementary functions".
struct Arc {
  Value sine;    // the real part of the inverse sine, which with the next adds up to pi / 2
  Value cosine;  // and that of the inverse cosine
  Value height;  // the magnitude of the imaginary part of both
};

// The cosine's angle is for x with its sign.
Arc FindArc(Value signed_x, Value signed_y) {
  const Value one = signed_x.Like(1);
  const Value x = Abs(signed_x);
  const Value y = Abs(signed_y);
  const Value z(x, y);
  const Value below = Sqrt({one - x, y});
  const Value above = Sqrt({one + x, y});
  const Value width = (below.real() * above.real()) + (below.imaginary() * above.imaginary());
  const Value rise = (below.real() * above.imaginary()) + (below.imaginary() * above.real());
  const Value is_large = IsLarge(z);
  const Value is_left = signed_x < x.Like(0);
  const Value angle =
      Atan2(Select(is_large, y, Select(is_left, above.real(), below.real())),
            Select(is_large, signed_x, Select(is_left, below.real(), above.real())));
  return {Atan2(x, Select(is_large, y, width)), Select(is_large, angle, angle + angle),
          Select(is_large, LogOfModulus(z) + x.Like(ln2), ir::Asinh(rise))};
}

}  // namespace

Value Log(Value z) {
  return {LogOfModulus(z, SquaresPlus(z, z.real().Like(-1))), Atan2(z.imaginary(), z.real())};
}

Value Log1p(Value z) {
  const Value x = z.real();
  const Value shifted(x + x.Like(1), z.imaginary());
  return {LogOfModulus(shifted, SquaresPlus(z, x + x)), Atan2(z.imaginary(), shifted.real())};
}

Value Log2(Value z) { return Scale(complex::Log(z), z.real().Like(std::numbers::log2e)); }
Value Log10(Value z) { return Scale(complex::Log(z), z.real().Like(std::numbers::log10e)); }

Value Asin(Value z) {
  const Value x = z.real();
  const Arc arc = FindArc(x, z.imaginary());
  return {Select(IsZero(x), x, CopySign(arc.sine, x)), CopySign(arc.height, z.imaginary())};
}

Value Acos(Value z) {
  const Value x = z.real();
  const Arc arc = FindArc(x, z.imaginary());
  return {Select(IsZero(x), x.Like(pi / 2), arc.cosine), -CopySign(arc.height, z.imaginary())};
}

Value Asinh(Value z) { return OverI(complex::Asin(TimesI(z))); }

Value Acosh(Value z) {
  const Value arc = complex::Acos(z);
  return {Abs(arc.imaginary()), CopySign(arc.real(), z.imaginary())};
}

// log1p(4x / ((1 - x)^2 + y^2)) / 4 + i atan2(2y, 1 - x^2 - y^2) / 2, in the first quadrant.
Value Atanh(Value z) {
  const Value x = Abs(z.real());
  const Value y = Abs(z.imaginary());
  const Value one = x.Like(1);
  const Value gap = one - x;
  const Value usual = ir::Log1p(x.Like(4) * x / ((gap * gap) + (y * y))) * x.Like(0.25);
  // Where the square of y would underflow, and nothing else is left.
  const Value is_at_pole = IsZero(gap) & (y < y.Like(0x1p-30));
  const Value at_pole = (x.Like(ln2) - ir::Log(y)) * x.Like(0.5);
  const Value is_large = IsLarge(z);
  const Value inverse = Select(IsInf(x) | IsInf(y), z.Like(0), Reciprocal({x, y}));
  const Value real = Select(is_large, inverse.real(), Select(is_at_pole, at_pole, usual));
  const Value angle = Select(is_large, x.Like(pi / 2) + inverse.imaginary(),
                             Atan2(y + y, (gap * (one + x)) - (y * y)) * x.Like(0.5));
  return {CopySign(Select(IsZero(x), x, real), z.real()),
          CopySign(Select(IsNan(y), y, angle), z.imaginary())};
}

Value Atan(Value z) { return OverI(complex::Atanh(TimesI(z))); }

}  // namespace sw::math::complex
