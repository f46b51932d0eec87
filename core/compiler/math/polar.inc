// atan, atan2 and hypot: the angle and the length of a vector. A part of formulas.inc.

// (atan(t) / t - 1) / z for z = t^2, |t| <= 1/2. Degrees 4 and 11; errors 2^-27.5 and 2^-57.8.
template <typename R>
SW_FORMULA R AtanSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, -0.33333236, 0.1999429, -0.14175752, 0.10163404, -0.05137915);
  } else {
    return Polynomial(z, -0.3333333333333299, 0.19999999999904416, -0.1428571427648949,
                      0.11111110663671084, -0.09090896335188599, 0.0769207517911249,
                      -0.06663822169918732, 0.058583686262286445, -0.051222815544242246,
                      0.04187191170031393, -0.027444705583039835, 0.010122862661458978);
  }
}

// The angle of (x, y) for y >= 0, where the larger magnitude is from 2^-125 to 2^125. It is the
// nearest of the five multiples of pi / 4 and the arc of a small tangent.
template <typename R>
SW_FORMULA R AngleOf(R y, R x) {
  using F = typename R::Format;
  const auto steep = Abs(x) < y;
  const R small = Select(steep, Abs(x), y);
  const R large = Select(steep, y, Abs(x));
  const auto diagonal = large < small + small;
  const R ratio =
      Quotient(Select(diagonal, small - large, small), Select(diagonal, small + large, large));
  // Both count from the y axis towards the side of x.
  const R eighths = FlipSign(Select(diagonal, 1, Select(steep, R(0), 2)), x);
  const R t = FlipSign(Select(steep, -ratio, ratio), x);
  const R z = t * t;
  const R k = R(2) - eighths;
  return Fma(k, kHalfPiHigh<F> / 2, Fma(k, kHalfPiLow<F> / 2, Fma(t * z, AtanSeries(z), t)));
}

template <typename R>
SW_FORMULA R Atan(R x) {
  return WithSign(AngleOf(AtMost(Abs(x), 1 / kNegligible), ConstantLike(x, 1)), x);
}

// Splits any magnitude. Zero and infinity get exponents far outside the range; a NaN stays.
template <typename R>
SW_FORMULA LogParts<R> SplitMagnitude(R x) {
  constexpr double kFar = 4 * R::Format::kBias;
  const R a = Magnitude(x);
  const auto [exponent, mantissa] = SplitAnyForLog(a);
  const auto finite = a < kInfinity;
  return {Select(IsZero(a), -kFar, Select(finite, exponent, kFar)),
          Select(finite, mantissa, AtMost(a, 1))};
}

// x 2^n for a whole n of any size, and an x from 2^-62 to 4.
template <typename R>
SW_FORMULA R ScaleByAny(R x, R n) {
  using F = typename R::Format;
  return Scale(x, Clamp(n, 2 * F::kBias - 2) + kScaleRounder<F>);
}

template <typename R>
SW_FORMULA Attempt<R> TryAtan2(R y, R x) {
  constexpr double kMax = R::Format::kSingle ? 0x1p45 : 0x1p120;
  const auto x_fits = (Abs(x) > 1 / kMax) & (Abs(x) < kMax);
  const auto y_fits = (Abs(y) > 1 / kMax) & (Abs(y) < kMax);
  return {WithSign(AngleOf(Abs(y), x), y), (x_fits & (y_fits | IsZero(y))) | (y_fits & IsZero(x))};
}

// Works on the mantissas. An angle so small that it equals its tangent is scaled back at the end.
template <typename R>
SW_FORMULA R Atan2(R y, R x) {
  const auto [y_exponent, y_mantissa] = SplitMagnitude(y);
  const auto [x_exponent, x_mantissa] = SplitMagnitude(x);
  const R gap = Select(IsZero(y), -kInfinity, y_exponent - x_exponent);
  const R limited = Clamp(gap, 60);
  const R angle = AngleOf(ScaleByAny(y_mantissa, limited), WithSign(x_mantissa, x));
  return WithSign(Select(angle < 1, ScaleByAny(angle, gap - limited), angle), y);
}

template <typename R>
SW_FORMULA Attempt<R> TryHypot(R x, R y) {
  const R square = Fma(x, x, y * y);
  const R length = Select(IsZero(y), Magnitude(x), Select(IsZero(x), Magnitude(y), Root(square)));
  return {length, ((square > 0x1p-100) & (square < 0x1p100)) | IsZero(x) | IsZero(y)};
}

template <typename R>
SW_FORMULA R Hypot(R x, R y) {
  const auto [x_exponent, x_mantissa] = SplitMagnitude(x);
  const auto [y_exponent, y_mantissa] = SplitMagnitude(y);
  const R exponent = Select(x_exponent < y_exponent, y_exponent, x_exponent);
  const R a = ScaleByAny(x_mantissa, AtLeast(x_exponent - exponent, -40));
  const R b = ScaleByAny(y_mantissa, AtLeast(y_exponent - exponent, -40));
  const R scaled = ScaleByAny(Root(Fma(a, a, b * b)), exponent);
  const auto [length, valid] = TryHypot(x, y);
  const auto infinite = (Abs(x) == kInfinity) | (Abs(y) == kInfinity);
  return Select(valid, length, Select(infinite, kInfinity, scaled));
}
