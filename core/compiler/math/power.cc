#include "core/compiler/math/power.h"

namespace sw::math::symbolic {
namespace {

// The sum of two floats, for about twice the precision of one. x^y = e^(y log x) needs it, because
// the exponential magnifies the error of its argument by up to kExpLimit.
template <typename T>
struct Wide {
  Number<T> high;
  Number<T> low;
};

// Needs |a| >= |b|, or a zero.
template <typename T>
Wide<T> ExactSum(Number<T> a, Number<T> b) {
  const Number<T> sum = a + b;
  return {sum, b - (sum - a)};
}

// Two numbers with half the bits each.
template <typename T>
Wide<T> Halves(Number<T> a) {
  const Number<T> high = FromBits(ToBits(a) & (~uint64_t{0} << (Format<T>::kSingle ? 12 : 27)));
  return {high, a - high};
}

// Dekker's product, which needs no fused Fma.
template <typename T>
Wide<T> ExactProduct(Number<T> a, Number<T> b) {
  const auto [a1, a2] = Halves(a);
  const auto [b1, b2] = Halves(b);
  const Number<T> product = a * b;
  return {product, Fma(a2, b2, Fma(a2, b1, Fma(a1, b2, Fma(a1, b1, -product))))};
}

// Needs |a| >= |b|, or a zero.
template <typename T>
Wide<T> operator+(Wide<T> a, Wide<T> b) {
  const Wide<T> sum = ExactSum(a.high, b.high);
  return {sum.high, sum.low + a.low + b.low};
}

template <typename T>
Wide<T> operator*(Wide<T> a, Wide<T> b) {
  const Wide<T> product = ExactProduct(a.high, b.high);
  return {product.high, Fma(a.high, b.low, Fma(b.high, a.low, product.low))};
}

// (2 atanh(s) / s - 2 - 2z / 3) / z^2 for z = s^2, |s| <= 0.1716, fitted as in formulas.inc.
// Degrees 3 and 7; errors 2^-43.7 and 2^-73.5.
template <typename T>
Number<T> AtanhTail(Number<T> z) {
  if constexpr (Format<T>::kSingle) {
    return Polynomial(z, 0.39999998, 0.28571972, 0.22179729, 0.19556412);
  } else {
    return Polynomial(z, 0.3999999999999998, 0.2857142857144387, 0.2222222221777867,
                      0.18181818845717276, 0.15384558292649406, 0.1333627026226783,
                      0.11675655157159641, 0.11982856821426038);
  }
}

// For a positive finite x. The logarithm of the mantissa m is 2 atanh((m - 1) / (m + 1)).
template <typename T>
Wide<T> WideLog(Number<T> x) {
  using F = Format<T>;
  using R = Number<T>;
  const auto [exponent, mantissa] = SplitAnyForLog(x);
  const R above = mantissa - 1;
  const Wide<T> below = ExactSum(R(1), mantissa);
  const R y = Reciprocal(below.high);
  const R estimate = above * y;
  const Wide<T> back = ExactProduct(estimate, below.high);
  const Wide<T> s = ExactSum(estimate, Fnma(estimate, below.low, above - back.high - back.low) * y);

  const Wide<T> z = s * s;
  constexpr T kTwoThirds = T{2} / 3;
  constexpr double kTwoThirdsLow = (F::kSingle ? -0x1p-24 : 0x1p-53) / 3;
  Wide<T> series = ExactSum(R(kTwoThirds), z.high * AtanhTail(z.high));
  series.low = Fma(z.low, 0.4, series.low + kTwoThirdsLow);
  const Wide<T> log_mantissa = Wide<T>{s.high * 2, s.low * 2} + s * z * series;
  const Wide<T> sum = Wide<T>{exponent * kLn2High<F>, exponent * kLn2Low<F>} + log_mantissa;
  return ExactSum(sum.high, sum.low);
}

// As Exp, but with so little error before the last rounding that exact powers come out exact.
template <typename T>
Number<T> WideExp(Wide<T> x) {
  using F = Format<T>;
  using R = Number<T>;
  const R high = Clamp(x.high, kExpLimit<F>);
  const R rounded = Fma(high, 1 / kLn2, kScaleRounder<F>);
  const R n = rounded - kScaleRounder<F>;
  const R r_high = Fma(n, -kLn2High<F>, high);
  const R r_low = Fma(n, -kLn2Low<F>, Select(high == x.high, x.low, 0));
  const R r = r_high + r_low;
  const Wide<T> lead = ExactSum(R(1), r_high);
  return Scale(lead.high + (lead.low + Fma(r * r, ExpSeries(r), r_low)), rounded);
}

// x^y for a nonnegative x and a y other than zero.
template <typename T>
Number<T> PowerOfMagnitude(Number<T> x, Number<T> y) {
  // From here on, every x but 1 overflows or underflows, and the product below stays finite.
  const Number<T> limited = Clamp(y, TwoTo(Format<T>::kFractionBits + 12));
  const Wide<T> log = WideLog(x);
  const Wide<T> product = ExactProduct(log.high, limited);
  const Number<T> finite = WideExp<T>({product.high, Fma(log.low, limited, product.low)});
  const Number<T> inverse = Select(x == 0, kInfinity, Select(x == kInfinity, 0, x));
  const Number<T> special = Select(y > 0, x, Select(y < 0, inverse, y));
  return Select(~IsZero(x) & (x < kInfinity), finite, special);
}

bool IsTwo(ir::Value x) { return x.id() == x.Like(2).id(); }

}  // namespace

template <typename T>
Number<T> Power(Number<T> x, Number<T> y) {
  if (IsTwo(y.value())) return x * x;
  const Number<T> magnitude = PowerOfMagnitude(Magnitude(x), y);
  const Mask whole = Floor(y) == y;
  const Mask odd = whole & (Floor(y * 0.5) != y * 0.5);
  const Mask complex = ~whole & ~HasPlusSign(x) & ~IsZero(x) & (x > -kInfinity);
  const Number<T> result = Select(complex, kNan, Select(odd, WithSign(magnitude, x), magnitude));
  return Select((y == 0) | (x == 1), 1, result);
}

template Number<float> Power(Number<float>, Number<float>);
template Number<double> Power(Number<double>, Number<double>);

ir::Value IntegerPower(ir::Value base, ir::Value exponent) {
  if (IsTwo(exponent)) return base * base;
  ir::Builder& builder = base.builder();
  const ir::Value zero = base.Like(0);
  const ir::Value one = base.Like(1);
  ir::Value start = one;
  if (IsSigned(base.type())) {
    // Only 1 and -1 survive a negative exponent, and then only its parity matters.
    const ir::Value negative = exponent < zero;
    start = Select(negative & (base != one) & (base != base.Like(-1)), zero, one);
    exponent = Select(negative, exponent & one, exponent);
  }
  const ir::Value result = builder.Variable(start);
  const ir::Value square = builder.Variable(base);
  const ir::Value bits_left = builder.Variable(exponent);
  const auto take_bit = [&] {
    const ir::Value factor = builder.Get(square);
    const ir::Value bits = builder.Get(bits_left);
    builder.Set(result, builder.Get(result) * Select((bits & one) == one, factor, one));
    builder.Set(square, factor * factor);
    builder.Set(bits_left, bits >> one);
  };
  builder.While([&] { return builder.Get(bits_left) != zero; }, take_bit);
  return builder.Get(result);
}

}  // namespace sw::math::symbolic
