// Elementary functions, written once for float32 and float64 and for every target.
//
// An adapter (highway-inl.h, symbolic.h) includes this text in its own namespace, because Highway
// must compile it anew for each instruction set. The adapter defines SW_FORMULA, which marks a
// function, and a number type R, whose R::Format is its Format (format.h). With constants allowed
// after the first operand, and m a mask:
//
//   a + b, a - b, a * b     rounded once; there is also -a
//   a / b                   within 2.5 ULP, for 2^-126 <= |b| <= 2^126
//   Quotient(a, b)          likewise, but within a hair of 0.5 ULP
//   Root(a)                 the square root, as close, for 0 and 2^-100 <= a <= 2^101
//   Fma, Fnma(a, b, c)      c + a * b and c - a * b, perhaps rounded twice unless R::kFusesFma
//   Floor(a), Reciprocal(b) the latter is 1 / b
//   Abs(a), WithSign(a, b)  the latter gives a nonnegative a the sign of b
//   AtMost, AtLeast(a, b)   limit a to b, and Clamp(a, b) to [-b, b]; a NaN stays
//   ConstantLike(a, c)      a constant that may be a first operand
//   a < b, a <= b, a > b, a == b, Select(m, a, b), m & m, m | m, ~m
//   ToBits(a), FromBits(w)  to and from unsigned words, which have + - * & | ^ << >> == and Select
//
// A formula must hold its accuracy if Fma rounds twice and if subnormals are flushed.
//
// Each polynomial is a minimax fit (Lawson's iteration) over the stated interval widened by 0.1%,
// weighted by its effect on the result. Coefficients were rounded from the lowest up, refitting the
// rest each time. The stated errors are relative to the result, for float32 and float64.

template <typename R>
using MaskOf = decltype(std::declval<R>() < 0);

// The result of a function's short path, Try..., which covers all but rare arguments. Where it is
// valid, it has the same bits as that of the whole function.
template <typename R, typename M = MaskOf<R>>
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

// c0 + c1 x + c2 x^2 + ..., given z = x^2. The chain of dependent steps is half as long as
// Horner's.
template <typename R, typename... Rest>
SW_FORMULA R PolynomialByPairs(R x, R z, double c0, double c1, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Fma(x, c1, c0);
  } else {
    return Fma(z, PolynomialByPairs(x, z, rest...), Fma(x, c1, c0));
  }
}

// c0 + c1 x + c2 x^2 + ... A long one would keep a CPU waiting, so its higher terms go by pairs.
template <typename R, typename... Rest>
SW_FORMULA R Polynomial(R x, double c0, double c1, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Fma(x, c1, c0);
  } else if constexpr (sizeof...(rest) >= 10 && sizeof...(rest) % 2 == 0) {
    return Fma(x, Fma(x, PolynomialByPairs(x, x * x, rest...), c1), c0);
  } else {
    return Fma(x, Polynomial(x, c1, rest...), c0);
  }
}

// These three read the bits, and so see a subnormal even on a device that flushes it.

template <typename R>
SW_FORMULA R Magnitude(R x) {
  return FromBits(ToBits(x) & ~R::Format::kSignMask);
}

template <typename R>
SW_FORMULA auto IsZero(R x) {
  return (ToBits(x) << 1) == 0;
}

template <typename R>
SW_FORMULA auto HasPlusSign(R x) {
  return (ToBits(x) & R::Format::kSignMask) == 0;
}

// a, negated if the sign bit of b is set.
template <typename R>
SW_FORMULA R FlipSign(R a, R b) {
  return FromBits(ToBits(a) ^ (ToBits(b) & R::Format::kSignMask));
}

// The value of a word below 2^(kFractionBits - 1).
template <typename Word>
SW_FORMULA auto ValueOf(Word word) {
  using F = typename decltype(FromBits(word))::Format;
  return FromBits(word + F::BitsOf(F::kRounder)) - F::kRounder;
}

// Below it, x^2 is lost beside x.
inline constexpr double kNegligible = 0x1p-60;

// Each family builds on those before it.
// clang-format off
#include "core/compiler/math/wide.inc"
#include "core/compiler/math/exponential.inc"
#include "core/compiler/math/logarithm.inc"
#include "core/compiler/math/power.inc"
#include "core/compiler/math/hyperbolic.inc"
#include "core/compiler/math/quadrant.inc"
#include "core/compiler/math/circular.inc"
#include "core/compiler/math/polar.inc"
// clang-format on
