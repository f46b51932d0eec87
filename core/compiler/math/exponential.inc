// exp, expm1 and erf. A part of formulas.inc.

// Beyond it, e^x is infinite and e^-x is zero.
template <typename F>
inline constexpr double kExpLimit = F::kSingle ? 104 : 746;

// A rounder that leaves the sum of two biased exponents in the lowest bits.
template <typename F>
inline constexpr double kScaleRounder = F::kRounder + 2 * F::kBias;

// x 2^n, given n + kScaleRounder. Two factors reach overflow and the subnormals with one rounding.
template <typename R>
SW_FORMULA R Scale(R x, R rounded) {
  using F = typename R::Format;
  const auto half = (ToBits(rounded) << (F::kFractionBits - 1)) & F::kExponentMask;
  return x * FromBits(half) * FromBits((ToBits(rounded) << F::kFractionBits) - half);
}

// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2. Degrees 4 and 9; errors 2^-28.2 and 2^-57.9.
template <typename R>
SW_FORMULA R ExpSeries(R r) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(r, 0.49999994, 0.16666521, 0.041668277, 0.008368687, 0.0013819824);
  } else {
    return Polynomial(r, 0.5000000000000011, 0.16666666666666452, 0.04166666666652805,
                      0.008333333333476689, 0.0013888888943998615, 0.00019841269535669057,
                      2.4801492794626325e-05, 2.7557565638060904e-06, 2.763034650160602e-07,
                      2.5005531793400437e-08);
  }
}

// x - n ln 2
template <typename R>
SW_FORMULA R RestOf(R x, R n) {
  using F = typename R::Format;
  return Fma(n, -kLn2Low<F>, Fma(n, -kLn2High<F>, x));
}

// e^r for x = n ln 2 + r.
template <typename R>
SW_FORMULA R ExpOfRest(R x, R n) {
  const R r = RestOf(x, n);
  return Fma(r, Fma(r, ExpSeries(r), 1), 1);
}

template <typename R>
SW_FORMULA R Exp(R x) {
  using F = typename R::Format;
  x = Clamp(x, kExpLimit<F>);
  const R rounded = Fma(x, 1 / kLn2, kScaleRounder<F>);
  return Scale(ExpOfRest(x, rounded - kScaleRounder<F>), rounded);
}

// While the result is normal, n can simply be added to its exponent.
template <typename R>
SW_FORMULA Attempt<R> TryExp(R x) {
  using F = typename R::Format;
  const R rounded = Fma(x, 1 / kLn2, F::kRounder);
  const R rest = ExpOfRest(x, rounded - F::kRounder);
  return {FromBits(ToBits(rest) + (ToBits(rounded) << F::kFractionBits)),
          Abs(x) < (F::kSingle ? 87 : 708)};
}

// (e^x - 1) 2^kShift, where 2^kShift e^x is well within the normal range.
template <int kShift, typename R>
SW_FORMULA R ScaledExpm1(R x) {
  using F = typename R::Format;
  constexpr double kRounder = F::kRounder + F::kBias + kShift;
  const R rounded = Fma(x, 1 / kLn2, kRounder);
  const R r = RestOf(x, rounded - kRounder);
  const R power = FromBits(ToBits(rounded) << F::kFractionBits);
  return Fma(power, Fma(r * r, ExpSeries(r), r), power - TwoTo(kShift));
}

// Halving keeps 2^n finite for the largest results.
template <typename R>
SW_FORMULA R Expm1(R x) {
  const R half = ScaledExpm1<-1>(AtLeast(AtMost(x, R::Format::kSingle ? 89 : 710), -40));
  return Select(Abs(x) < kNegligible, x, half + half);
}

// log(erfc(a)) / a + 1 up to where erf rounds to 1.
// Degrees 8 and 25; errors 2^-27.8 and 2^-56.4.
template <typename R>
SW_FORMULA R ErfSeries(R a) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(a, -0.12837917, -0.63661957, -0.1027763, 0.01914777, 0.00016963745,
                      -0.0016758394, 0.00063746603, -0.00011889321, 9.391819e-06);
  } else {
    return Polynomial(a, -0.1283791670955126, -0.6366197723675765, -0.1027726033022617,
                      0.01912844701746875, 0.00020919452392609652, -0.0016962049514770243,
                      0.0005901175514291182, -2.5847147424696137e-05, -6.458264677499946e-05,
                      2.9922194587205682e-05, -3.741631630375256e-06, -2.391646876053392e-06,
                      1.2734875543151686e-06, 6.016401568388079e-08, -4.0840085214461457e-07,
                      2.9199362568855624e-07, -1.331482920198264e-07, 4.5409034147009765e-08,
                      -1.2120113507140127e-08, 2.5590647790323664e-09, -4.245989604019282e-10,
                      5.4262205213735026e-11, -5.154134150368918e-12, 3.423677043010603e-13,
                      -1.417597412573675e-14, 2.7503287774574593e-16);
  }
}

// 1 - e^log(erfc |x|), which needs only one polynomial for the whole range.
template <typename R>
SW_FORMULA R Erf(R x) {
  const R a = AtMost(Abs(x), R::Format::kSingle ? 4 : 6);
  const R scaled = a * 16;  // or else a device could flush the product that an unfused Fma adds
  return WithSign(Abs(ScaledExpm1<0>(Fma(scaled, ErfSeries(a), -scaled) * 0.0625)), x);
}
