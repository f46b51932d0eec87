// The functions of complex.h that are made of exponentials.

#include "core/compiler/math/complex.h"
#include "core/compiler/math/exact.h"

namespace sw::math::complex {
namespace {

using exact::ByWidth;
using ir::Value;

Value IsZero(Value x) { return x == x.Like(0); }

// Whether e^x is close to overflow, or past it.
Value IsHuge(Value x) { return x > ByWidth(x, 88, 709); }

// e^x as a product whose factors are finite for as long as e^x times any float can be.
class Growth {
 public:
  // `usual` stands for e^x * weight unless x is huge. Without it, one exponential serves both
  // cases.
  explicit Growth(Value x, Value usual = {}, double weight = 1) {
    const Value step = ByWidth(x, 88, 709);
    const Value per_step = ByWidth(x, 1.6516362549940018e38, 8.218407461554972e307);
    const Value is_twice_huge = IsHuge(x - step);
    const Value rest = x - Select(is_twice_huge, step + step, step);
    const Value last = usual.exists() ? Select(IsHuge(x), ir::Exp(rest), usual)
                                      : ir::Exp(Select(IsHuge(x), rest, x));
    factors_ = {Select(IsHuge(x), per_step * x.Like(weight), x.Like(1)),
                Select(is_twice_huge, per_step, x.Like(1)), last};
  }

  // A zero stays one, whatever x is.
  Value Times(Value wave) const {
    return Select(IsZero(wave), wave, wave * factors_[0] * factors_[1] * factors_[2]);
  }

 private:
  std::array<Value, 3> factors_;
};

// Of e^z where z has an infinite real part and no angle: the real part's limit wins.
Value WithLimits(Value z, Value result) {
  const Value x = z.real();
  const Value limit = Select(x > x.Like(0), {x, result.imaginary()}, z.Like(0));
  return Select(exact::IsInf(x) & ~exact::IsFinite(z.imaginary()), limit, result);
}

// cosh(x) * even + i sinh(x) * odd, where the factors are a sine and a cosine.
Value Hyperbolic(Value x, Value even, Value odd) {
  const Value size = Abs(x);
  const Value with_sinh = exact::TimesSign(Growth(size, ir::Sinh(size), 0.5).Times(odd), x);
  return {Growth(size, ir::Cosh(size), 0.5).Times(even),
          Select(IsZero(x) & IsNan(odd), x, with_sinh)};
}

// The real part of sinh and cosh is infinite with x, even if the angle is unknown.
Value WithInfiniteRealPart(Value result, Value infinity) {
  return {Select(exact::IsInf(infinity) & IsNan(result.real()), infinity, result.real()),
          result.imaginary()};
}

// z to a whole power below 2^kPowerBits, by squaring.
constexpr int kPowerBits = 7;
Value WholePower(Value z, Value exponent) {
  Value power = z.Like(1);
  for (int bit = 0; bit < kPowerBits; ++bit) {
    const Value is_first = IsZero(exponent & exponent.Like((1 << bit) - 1));
    const Value is_clear = IsZero(exponent & exponent.Like(1 << bit));
    power = Select(is_clear, power, Select(is_first, z, power * z));
    z = z * z;
  }
  return power;
}

}  // namespace

Value Exp(Value z) {
  const Value y = z.imaginary();
  const Growth growth(z.real());
  return WithLimits(z, {growth.Times(ir::Cos(y)), growth.Times(ir::Sin(y))});
}

Value Expm1(Value z) {
  const Value x = z.real();
  const Value y = z.imaginary();
  const Value power = complex::Exp(z);
  const Value half_sine = ir::Sin(y * y.Like(0.5));
  const Value near_zero = (ir::Expm1(x) * ir::Cos(y)) - (y.Like(2) * half_sine * half_sine);
  // Adding 0 makes -0 the +0 that the standard asks for.
  return {Select(Abs(x) < x.Like(1), near_zero + x.Like(0), power.real() - x.Like(1)),
          power.imaginary()};
}

Value Sinh(Value z) {
  const Value parts = Hyperbolic(z.real(), ir::Sin(z.imaginary()), ir::Cos(z.imaginary()));
  return WithInfiniteRealPart({parts.imaginary(), parts.real()}, z.real());
}

Value Cosh(Value z) {
  const Value parts = Hyperbolic(z.real(), ir::Cos(z.imaginary()), ir::Sin(z.imaginary()));
  return WithInfiniteRealPart(parts, Abs(z.real()));
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
Value Tanh(Value z) {
  const Value x = z.real();
  const Value y = z.imaginary();
  const Value sinh = ir::Sinh(x);
  const Value cosine = ir::Cos(y);
  const Value wave = ir::Sin(y) * cosine;
  const Value divisor = (sinh * sinh) + (cosine * cosine);
  const Value near(sinh * ir::Cosh(x) / divisor, wave / divisor);
  const Value decay = ir::Exp(-Abs(x));
  const Value far(exact::CopySign(x.Like(1), x), x.Like(4) * wave * decay * decay);
  const Value finite = Select((Abs(x) > ByWidth(x, 10, 20)) & ~IsNan(wave), far, near);
  const Value result = Select(exact::IsInf(x), {far.real(), exact::CopySign(x.Like(0), y)}, finite);
  return {Select(IsZero(x), x, result.real()), Select(IsZero(y), y, result.imaginary())};
}

Value Sin(Value z) { return OverI(complex::Sinh(TimesI(z))); }
Value Cos(Value z) { return complex::Cosh(TimesI(z)); }
Value Tan(Value z) { return OverI(complex::Tanh(TimesI(z))); }

// As in Python and NumPy, small whole powers are products, so that i * i is exactly -1.
Value Pow(Value x, Value y) {
  const Value zero = y.real().Like(0);
  const Value count = Abs(y.real());
  const Value is_whole = IsZero(y.imaginary()) & (Floor(count) == count) & (count < zero.Like(100));
  const Value product = WholePower(Select(y.real() < zero, Reciprocal(x), x),
                                   Convert(Select(is_whole, count, zero), DType::kInt32));
  const Value logarithm = complex::Log(x);
  const Value general =
      complex::Exp(Select(IsZero(y.imaginary()), Scale(logarithm, y.real()), logarithm * y));
  const Value is_product = is_whole & exact::IsFinite(LargerPart(product));
  return Select(IsZero(x) & (y.real() > zero), x.Like(0), Select(is_product, product, general));
}

}  // namespace sw::math::complex
