// Elementary functions, written once for float32 and float64 and for every target.
//
// An adapter (highway-inl.h, symbolic.h) includes this text in its own namespace, because Highway
// must compile it anew for each instruction set. The adapter defines SW_FORMULA, which marks a
// function, and a number type R, whose R::Format is its Format (format.h). With constants allowed
// after the first operand, and m a mask:
//
//   a + b, a - b, a * b     rounded once
//   a / b                   within 2.5 ULP, for 2^-126 <= |b| <= 2^126
//   Quotient(a, b)          likewise, but within a hair of 0.5 ULP
//   Fma, Fnma(a, b, c)      c + a * b and c - a * b, which a device may round twice
//   Abs(a), WithSign(a, b)  the latter gives a nonnegative a the sign of b
//   AtMost, Clamp(a, b)     limit a to b and to [-b, b]; a NaN stays
//   a < b, a == b, Select(m, a, b)
//   ToBits(a), FromBits(w)  to and from unsigned words, which have + - & << >>
//
// A formula must hold its accuracy if Fma rounds twice and if subnormals are flushed.
//
// Each polynomial is a minimax fit (Lawson's iteration) over the stated interval widened by 0.1%,
// weighted by its effect on the result. Coefficients were rounded from the lowest up, refitting the
// rest each time. The stated errors are relative to the result, for float32 and float64.

// The result of a function's short path, Try..., which covers all but rare arguments. Where it is
// valid, it has the same bits as that of the whole function.
template <typename R, typename M = decltype(std::declval<R>() < 0)>
struct Attempt {
  R value;
  M valid;
};

inline constexpr double kLn2 = std::numbers::ln2;

// ln 2 in two parts. The first is so short that its product with any exponent is exact.
template <typename F>
inline constexpr double kLn2High = F::kSingle ? 0x1.62e4p-1 : 0x1.62e42fefa4p-1;
template <typename F>
inline constexpr double kLn2Low = F::kSingle ? 1.4286068203094173e-06 : -1.7239444525614835e-13;

// c0 + c1 x + c2 x^2 + ...
template <typename R, typename... Rest>
SW_FORMULA R Polynomial(R x, double c0, double c1, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Fma(x, c1, c0);
  } else {
    return Fma(x, Polynomial(x, c1, rest...), c0);
  }
}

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

// e^r for x = n ln 2 + r.
template <typename R>
SW_FORMULA R ExpOfRest(R x, R n) {
  using F = typename R::Format;
  const R r = Fma(n, -kLn2Low<F>, Fma(n, -kLn2High<F>, x));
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

// Splits a positive finite number.
template <typename R>
SW_FORMULA LogParts<R> SplitAnyForLog(R x) {
  using F = typename R::Format;
  const auto tiny = x < F::kMinNormal;
  const auto [exponent, mantissa] = SplitForLog(Select(tiny, x * TwoTo(F::kFractionBits), x));
  return {Select(tiny, exponent - F::kFractionBits, exponent), mantissa};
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

template <typename R>
SW_FORMULA R Log(R x) {
  const R finite = Select(x < kInfinity, LogOfParts(SplitAnyForLog(x)), x);
  return Select(x == 0, -kInfinity, Select(x < 0, kNan, finite));
}

template <typename R>
SW_FORMULA Attempt<R> TryLog(R x) {
  const LogParts<R> parts = SplitForLog(x);
  return {LogOfParts(parts), Abs(parts.exponent) < R::Format::kBias - 1};
}
