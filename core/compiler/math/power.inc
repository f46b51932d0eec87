// pow. A part of formulas.inc.
//
// x^y = e^(y log x) is computed in Wide numbers, because the exponential magnifies the error of its
// argument by up to kExpLimit.

// (2 atanh(s) / s - 2 - 2z / 3) / z^2 for z = s^2, |s| <= 0.1716, fitted as in formulas.inc.
// Degrees 3 and 7; errors 2^-43.7 and 2^-73.5.
template <typename R>
SW_FORMULA R AtanhTail(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, 0.39999998, 0.28571972, 0.22179729, 0.19556412);
  } else {
    return Polynomial(z, 0.3999999999999998, 0.2857142857144387, 0.2222222221777867,
                      0.18181818845717276, 0.15384558292649406, 0.1333627026226783,
                      0.11675655157159641, 0.11982856821426038);
  }
}

// The logarithm of the mantissa m is 2 atanh((m - 1) / (m + 1)).
template <typename R>
SW_FORMULA Wide<R> WideLog(LogParts<R> x) {
  using F = typename R::Format;
  const auto [exponent, mantissa] = x;
  const R above = mantissa - 1;
  const Wide<R> below = ExactSum(R(1), mantissa);
  const R y = Reciprocal(below.high);
  const R estimate = above * y;
  const Wide<R> back = ExactProduct(estimate, below.high);
  const Wide<R> s = ExactSum(estimate, Fnma(estimate, below.low, above - back.high - back.low) * y);

  const Wide<R> z = s * s;
  constexpr double kTwoThirds = 2.0 / 3;
  constexpr double kTwoThirdsLow = (F::kSingle ? -0x1p-24 : 0x1p-53) / 3;
  Wide<R> series = ExactSum(R(kTwoThirds), z.high * AtanhTail(z.high));
  series.low = Fma(z.low, 0.4, series.low + kTwoThirdsLow);
  const Wide<R> log_mantissa = Wide<R>{s.high * 2, s.low * 2} + s * z * series;
  const Wide<R> sum = Wide<R>{exponent * kLn2High<F>, exponent * kLn2Low<F>} + log_mantissa;
  return ExactSum(sum.high, sum.low);
}

// As ExpOfRest, but with so little error before the last rounding that exact powers come out exact.
template <typename R>
SW_FORMULA R WideExpOfRest(Wide<R> x, R n) {
  using F = typename R::Format;
  const R r_high = Fma(n, -kLn2High<F>, x.high);
  const R r_low = Fma(n, -kLn2Low<F>, x.low);
  const R r = r_high + r_low;
  const Wide<R> lead = ExactSum(R(1), r_high);
  return lead.high + (lead.low + Fma(r * r, ExpSeries(r), r_low));
}

template <typename R>
SW_FORMULA R WideExp(Wide<R> x) {
  using F = typename R::Format;
  const R high = Clamp(x.high, kExpLimit<F>);
  const R rounded = Fma(high, 1 / kLn2, kScaleRounder<F>);
  const Wide<R> clamped = {high, Select(high == x.high, x.low, 0)};
  return Scale(WideExpOfRest(clamped, rounded - kScaleRounder<F>), rounded);
}

template <typename R>
SW_FORMULA Wide<R> LogOfPower(LogParts<R> x, R y) {
  const Wide<R> log = WideLog(x);
  const Wide<R> product = ExactProduct(log.high, y);
  return {product.high, Fma(log.low, y, product.low)};
}

// x^y for a nonnegative x and a y other than zero.
template <typename R>
SW_FORMULA R PowerOfMagnitude(R x, R y) {
  // From here on, every x but 1 overflows or underflows, and the product below stays finite.
  const R limited = Clamp(y, TwoTo(R::Format::kFractionBits + 12));
  const R finite = WideExp(LogOfPower(SplitAnyForLog(x), limited));
  const R inverse = Select(x == 0, kInfinity, Select(x == kInfinity, 0, x));
  const R special = Select(y > 0, x, Select(y < 0, inverse, y));
  return Select(~IsZero(x) & (x < kInfinity), finite, special);
}

template <typename R>
SW_FORMULA R Power(R x, R y) {
  const R magnitude = PowerOfMagnitude(Magnitude(x), y);
  const auto whole = Floor(y) == y;
  const auto odd = whole & (Floor(y * 0.5) < y * 0.5);
  const auto complex = ~whole & ~HasPlusSign(x) & ~IsZero(x) & (x > -kInfinity);
  const R result = Select(complex, kNan, Select(odd, WithSign(magnitude, x), magnitude));
  return Select((y == 0) | (x == 1), 1, result);
}

// For a positive normal x whose power is normal, and for positive powers of 0, which images have.
template <typename R>
SW_FORMULA Attempt<R> TryPower(R x, R y) {
  using F = typename R::Format;
  const LogParts<R> parts = SplitForLog(x);
  const Wide<R> log = LogOfPower(parts, y);
  const R rounded = Fma(log.high, 1 / kLn2, F::kRounder);
  const R rest = WideExpOfRest(log, rounded - F::kRounder);
  const R power = FromBits(ToBits(rest) + (ToBits(rounded) << F::kFractionBits));
  const auto is_usual =
      (Abs(parts.exponent) < F::kBias - 1) & (Abs(log.high) < (F::kSingle ? 87 : 708));
  return {Select(is_usual, power, 0), is_usual | (IsZero(x) & HasPlusSign(x) & (y > 0))};
}
