// The hyperbolic functions and their inverses. A part of formulas.inc.

// (sinh(r) / r - 1) / z for z = r^2, |r| <= ln(2) / 2. Degrees 1 and 4; errors 2^-26.2 and 2^-61.7.
template <typename R>
SW_FORMULA R SinhSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, 0.16666543, 0.008366546);
  } else {
    return Polynomial(z, 0.16666666666666677, 0.008333333333321435, 0.00019841269886595526,
                      2.7557243756052056e-06, 2.5109189972188905e-08);
  }
}

// (cosh(r) - 1) / z likewise. Degrees 2 and 4; errors 2^-33.2 and 2^-58.0.
template <typename R>
SW_FORMULA R CoshSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, 0.5, 0.04166646, 0.0013935429);
  } else {
    return Polynomial(z, 0.5000000000000013, 0.041666666666511275, 0.001388888894798773,
                      2.480148901726983e-05, 2.7631589045205947e-07);
  }
}

template <typename R>
struct Hyperbolic {
  R sinh;
  R cosh;
};

// The addition formulas for |x| = n ln 2 + r, which need no division. They work on a quarter of the
// result, which keeps the powers of two finite beyond the point where it overflows.
template <typename R>
SW_FORMULA Hyperbolic<R> HyperbolicOfMagnitude(R x) {
  using F = typename R::Format;
  const R a = AtMost(Abs(x), F::kSingle ? 90 : 711);
  const R rounded = Fma(a, 1 / kLn2, F::kRounder);
  const R r = RestOf(a, rounded - F::kRounder);
  const R up = FromBits((ToBits(rounded) << F::kFractionBits) + F::BitsOf(0.125));
  const auto limited = ToBits(AtMost(rounded, F::kRounder + 32)) << F::kFractionBits;
  const R down = FromBits(decltype(limited)(F::BitsOf(0.125)) - limited);
  const R sinh_n = up - down;
  const R cosh_n = up + down;
  const R z = r * r;
  const R sinh_r = Fma(r * z, SinhSeries(z), r);
  const R cosh_r_excess = z * CoshSeries(z);
  return {(sinh_n + Fma(cosh_n, sinh_r, sinh_n * cosh_r_excess)) * 4,
          (cosh_n + Fma(sinh_n, sinh_r, cosh_n * cosh_r_excess)) * 4};
}

template <typename R>
SW_FORMULA R Sinh(R x) {
  return Select(Abs(x) < kNegligible, x, WithSign(HyperbolicOfMagnitude(x).sinh, x));
}

template <typename R>
SW_FORMULA R Cosh(R x) {
  return HyperbolicOfMagnitude(x).cosh;
}

// (tanh(r) / r - 1) / z for z = r^2, |r| <= ln(2) / 4. Degrees 1 and 5; errors 2^-24.1 and 2^-57.7.
template <typename R>
SW_FORMULA R TanhSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, -0.3333127, 0.13110402);
  } else {
    return Polynomial(z, -0.33333333333332477, 0.1333333333277928, -0.05396825277434096,
                      0.02186937014402242, -0.00885728966005327, 0.0034446015390586786);
  }
}

// The addition formula for |x| = n ln(2) / 2 + r. The tanh of the first term is (2^n - 1) divided
// by (2^n + 1), so it takes no table. Near zero that vanishes and nothing cancels, which lets one
// path serve the whole range.
template <typename R>
SW_FORMULA R Tanh(R x) {
  using F = typename R::Format;
  constexpr double kRounder = F::kRounder + F::kBias - 1;
  // At this limit r is zero, so the result is exactly 1 however Fma rounds.
  const R a = AtMost(Abs(x), (F::kSingle ? 16 : 32) * kLn2);
  const R rounded = Fma(a, 2 / kLn2, kRounder);
  // One part of ln 2 is enough: as n grows, r matters less.
  const R r = Fma(rounded - kRounder, -kLn2 / 2, a);
  const R z = r * r;
  const R t = Fma(r * z, TanhSeries(z), r);
  const R half_power = FromBits(ToBits(rounded) << F::kFractionBits);
  const R less = half_power - 0.5;
  const R more = half_power + 0.5;
  return WithSign(Quotient(Fma(t, more, less), Fma(t, less, more)), x);
}

// From here on, asinh(a) and acosh(a) are both log(1 + a) + ln 2.
inline constexpr double kLargeArea = 0x1p50;

template <typename R>
SW_FORMULA R Asinh(R x) {
  const R a = Abs(x);
  const R square = a * a;
  const auto large = a > kLargeArea;
  const R excess = Select(large, a, a + square / (Root(square + 1) + 1));
  return Select(a < kInfinity, WithSign(FiniteLog1p(excess, Select(large, R(1), 0)), x), x);
}

template <typename R>
SW_FORMULA R Acosh(R x) {
  const R d = x - 1;
  const auto large = x > kLargeArea;
  const R excess = Select(large, x, d + Root(Fma(d, d, d + d)));
  const R finite = FiniteLog1p(excess, Select(large, R(1), 0));
  return Select(x < 1, kNan, Select(x < kInfinity, finite, x));
}

template <typename R>
SW_FORMULA R Atanh(R x) {
  const R a = Abs(x);
  const R twice = a + a;
  const R finite = FiniteLog1p(Fma(twice, Quotient(a, R(1) - a), twice), 0) * 0.5;
  return WithSign(Select(a < 1, finite, Select(a == 1, R(kInfinity), kNan)), x);
}
