// log, log2, log10 and log1p. A part of formulas.inc.

// The number 2^exponent * mantissa.
template <typename R>
struct LogParts {
  R exponent;
  R mantissa;  // from sqrt(1/2) to sqrt(2)
};

// Splits a positive normal number. For any other, the exponent is beyond the normal range or at
// its lower end.
template <typename R>
SW_FORMULA LogParts<R> SplitForLog(R x) {
  using F = typename R::Format;
  constexpr auto kLowest = F::BitsOf(std::numbers::sqrt2 / 2);
  const auto bits = ToBits(x) + (F::BitsOf(1) - kLowest);
  const R biased = FromBits((bits >> F::kFractionBits) + F::BitsOf(F::kRounder));
  return {biased - (F::kRounder + F::kBias), FromBits((bits & F::kFractionMask) + kLowest)};
}

// x 2^(kBias - 1) for a positive subnormal x, even on a device that flushes it.
template <typename R>
SW_FORMULA R ScaleSubnormal(R x) {
  return FromBits(ToBits(x) + R::Format::BitsOf(1)) - 1;
}

// Splits a positive finite number.
template <typename R>
SW_FORMULA LogParts<R> SplitAnyForLog(R x) {
  using F = typename R::Format;
  const auto tiny = x < F::kMinNormal;
  const auto [exponent, mantissa] = SplitForLog(Select(tiny, ScaleSubnormal(x), x));
  return {Select(tiny, exponent - (F::kBias - 1), exponent), mantissa};
}

// (2 atanh(s) / s - 2) / z for z = s^2, |s| <= 0.1716. Degrees 2 and 6; errors 2^-30.2 and 2^-59.5.
template <typename R>
SW_FORMULA R AtanhSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, 0.66666776, 0.39977568, 0.2987146);
  } else {
    return Polynomial(z, 0.6666666666666735, 0.39999999999409713, 0.28571428743543736,
                      0.22222198449058633, 0.18183571061857254, 0.1531387103301783,
                      0.14797816517835322);
  }
}

// log(1 + f) = 2 atanh s, where s = f / (2 + f). Writing the leading term 2s as f - s f leaves the
// error of the division in a small correction.
template <typename R>
SW_FORMULA R LogOfParts(LogParts<R> x) {
  const R f = x.mantissa - 1;
  const R s = f / (x.mantissa + 1);
  const R z = s * s;
  return Fma(x.exponent, kLn2, Fnma(s, Fnma(z, AtanhSeries(z), f), f));
}

// f - log(1 + f) for a mantissa 1 + f. One more exact term than in LogOfParts leaves room for the
// errors of the functions that build on it.
template <typename R>
SW_FORMULA R LogShortfall(R f) {
  const R s = f / (f + 2);
  const R z = s * s;
  const R half_square = f * 0.5 * f;
  return Fnma(s, Fma(z, AtanhSeries(z), half_square), half_square);
}

enum class Base : uint8_t { kE, kTwo, kTen };

template <Base kBase, typename R>
SW_FORMULA R LogOfParts(LogParts<R> x) {
  using F = typename R::Format;
  const R f = x.mantissa - 1;
  if constexpr (kBase == Base::kE) {
    return LogOfParts(x);
  } else if constexpr (kBase == Base::kTwo) {
    return Fma(f - LogShortfall(f), std::numbers::log2e, x.exponent);
  } else {
    // log10(2) in two parts, so that powers of ten give whole numbers.
    constexpr double kHigh = F::kSingle ? 0x1.344p-2 : 0x1.34413509f8p-2;
    constexpr double kLow = F::kSingle ? 4.605038981195214e-06 : -8.532344317057107e-14;
    return Fma(x.exponent, kHigh,
               Fma(f - LogShortfall(f), std::numbers::log10e, x.exponent * kLow));
  }
}

template <Base kBase = Base::kE, typename R>
SW_FORMULA R Log(R x) {
  const R finite = Select(x < kInfinity, LogOfParts<kBase>(SplitAnyForLog(x)), x);
  return Select(IsZero(x), -kInfinity, Select(HasPlusSign(x), finite, kNan));
}

template <Base kBase = Base::kE, typename R>
SW_FORMULA Attempt<R> TryLog(R x) {
  const LogParts<R> parts = SplitForLog(x);
  return {LogOfParts<kBase>(parts), Abs(parts.exponent) < R::Format::kBias - 1};
}

// log(1 + x) + doublings ln 2, for a finite x > -1.
template <typename R>
SW_FORMULA R FiniteLog1p(R x, std::type_identity_t<R> doublings) {
  using F = typename R::Format;
  const R sum = x + 1;
  const auto [exponent, mantissa] = SplitForLog(sum);
  // What the sum lost goes back into its mantissa.
  const R scale = FromBits(ToBits(mantissa) + F::BitsOf(1) - ToBits(sum));
  const R f = Fma(x - (sum - 1), Select(exponent < 64, scale, 0), mantissa - 1);
  const R n = exponent + doublings;
  return Fma(n, kLn2High<F>, f - Fma(n, -kLn2Low<F>, LogShortfall(f)));
}

template <typename R>
SW_FORMULA R Log1p(R x) {
  const R special = Select(x == -1, -kInfinity, Select(x < -1, kNan, x));
  return Select((x > -1) & (x < kInfinity) & (Abs(x) > kNegligible), FiniteLog1p(x, 0), special);
}
