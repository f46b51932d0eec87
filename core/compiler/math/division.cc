#include "core/compiler/math/division.h"

#include <cmath>
#include <optional>

#include "core/compiler/math/expand.h"

namespace sw::math::symbolic {
namespace {

// From here up, what is left of a number after subtracting a nearby product is normal or zero.
template <typename T>
constexpr double kMinForResidual = Format<T>::kMinNormal * TwoTo(2 * Format<T>::kFractionBits + 4);

// a * b + c, with one rounding on every device that can do that at all.
template <typename T>
Number<T> Fused(Number<T> a, std::type_identity_t<Number<T>> b, std::type_identity_t<Number<T>> c) {
  const ir::Value first = a.value();
  return first.builder().Emit(ir::Op::kFma, first.type(), first, b.Beside(first), c.Beside(first),
                              kMustFuse);
}

// The magnitude 2^(exponent - bias) * mantissa.
template <typename T>
struct Parts {
  Integer<T> exponent;  // below 1 for subnormals
  Number<T> mantissa;   // from 1 to 2
};

// Meaningful for finite numbers other than zero.
template <typename T>
Parts<T> Split(Number<T> x) {
  using F = Format<T>;
  const Mask tiny = Abs(x) < F::kMinNormal;
  const auto bits = Bitcast<Integer<T>>(Select(tiny, ScaleSubnormal(Magnitude(x)), Abs(x)));
  const Integer<T> field = bits >> F::kFractionBits;
  return {Select(tiny, field - (F::kBias - 1), field),
          FromBits((bits & F::kFractionMask) | F::BitsOf(1))};
}

// Of a normal number, with its leading one.
template <typename T>
Integer<T> Significand(Number<T> x) {
  return (Bitcast<Integer<T>>(x) & Format<T>::kFractionMask) | (Format<T>::kFractionMask + 1);
}

template <typename T>
Mask IsFiniteNonzero(Number<T> x) {
  return ~IsZero(x) & (Abs(x) < kInfinity);
}

// 1 / b, as near as Correct needs it. Newton's step always falls short, which would round the wrong
// way when b is just below a power of two; the nudge outweighs that and is harmless for other b.
template <typename T>
Number<T> NearestReciprocal(Number<T> b) {
  const Number<T> y = Reciprocal(b);
  return Fused(y, Fused(-b, y, 1) + TwoTo(6 - 2 * Format<T>::kFractionBits), y);
}

// The correctly rounded a / b, given y = 1 / b to the nearest (Markstein's correction).
template <typename T>
Number<T> Correct(Number<T> a, Number<T> b, Number<T> y) {
  const Number<T> q = a * y;
  return Fused(Fused(-b, q, a), y, q);  // A GPU may pay for a negation, and -b is at hand.
}

// 2^exponent times a positive number, rounded once even if that is subnormal. The number is given
// as its rounded value q, and something with the sign of what the rounding left out.
template <typename T>
Number<T> Assemble(Number<T> q, Number<T> rest, Integer<T> exponent) {
  using F = Format<T>;
  using I = Integer<T>;
  const I field = (Bitcast<I>(q) >> F::kFractionBits) + exponent;
  const I normal_field = Max(field, 1);
  const I shift = Min(normal_field - field, F::kFractionBits + 2) + 2;
  const I padded = Significand(q) << 2;
  const I exact = Select(rest == 0, padded, Select(rest < 0, padded - 1, padded + 1));
  const I rounded = (exact + (I(1) << (shift - 1)) - 1 + ((exact >> shift) & 1)) >> shift;
  const I bits = ((normal_field - 1) << F::kFractionBits) + rounded;
  return Select(field > 2 * F::kBias, kInfinity, FromBits(bits));
}

// The divisors that the short path takes.
template <typename T>
constexpr double kMinDivisor = Format<T>::kSingle ? 0x1p-28 : 0x1p-125;
constexpr double kMaxDivisor = 0x1p125;

// Whether Correct gave q without overflow or underflow, for a divisor in that range. After an
// overflow q is a NaN, or, with an unfused Fma, an infinity whose sign is not that of the estimate.
template <typename T>
Mask IsSafeQuotient(Number<T> q, Number<T> estimate) {
  constexpr double kMin = Format<T>::kSingle ? kMinForResidual<T> / kMinDivisor<T> : 0x1p-500;
  return q * estimate >= kMin * kMin;
}

template <typename T>
std::optional<T> ConstantOf(Number<T> x) {
  const ir::Instruction& instruction = x.value().builder().instruction(x.value());
  if (instruction.op != ir::Op::kConstant) return std::nullopt;
  return std::bit_cast<T>(static_cast<typename Format<T>::Word>(instruction.imm));
}

// 1 / b, if b is a constant power of two.
template <typename T>
std::optional<T> ExactReciprocal(Number<T> b) {
  const T x = ConstantOf(b).value_or(0);
  const bool exact = std::isnormal(x) && std::isnormal(1 / x) &&
                     (Format<T>::BitsOf(x) & Format<T>::kFractionMask) == 0;
  return exact ? std::optional(1 / x) : std::nullopt;
}

// a 2^shift modulo b, for significands a and b; the result may be too small by b. Each round takes
// as many bits as a float estimate of the quotient gets right. The products wrap, but their
// difference is small.
template <typename T>
Integer<T> ShiftModulo(Integer<T> a, Integer<T> shift, Integer<T> b) {
  using I = Integer<T>;
  ir::Builder& builder = a.value().builder();
  const Number<T> y = Reciprocal(Convert<Number<T>>(b));
  const ir::Value rest = builder.Variable(Select(a < b, a, a - b).value());
  const ir::Value bits_left = builder.Variable(shift.value());
  const auto round = [&] {
    const I old = builder.Get(rest);
    const I left = builder.Get(bits_left);
    const I step = Min(left, Format<T>::kFractionBits - 4);
    const Number<T> scale = FromBits((step + Format<T>::kBias) << Format<T>::kFractionBits);
    const I q = Convert<I>(Floor(Fma(Convert<Number<T>>(old) * scale, y, 0.5)));
    builder.Set(rest, ((old << step) - q * b).value());
    builder.Set(bits_left, (left - step).value());
  };
  builder.While([&] { return I(builder.Get(bits_left)) > 0; }, round);
  return builder.Get(rest);
}

}  // namespace

template <typename T>
Number<T> Divide(Number<T> a, Number<T> b) {
  if (const std::optional<T> y = ExactReciprocal(b)) return a * *y;
  const auto [a_exponent, a_mantissa] = Split(a);
  const auto [b_exponent, b_mantissa] = Split(b);
  const Number<T> q = Correct(a_mantissa, b_mantissa, NearestReciprocal(b_mantissa));
  const Number<T> finite = Assemble(q, Fused(-b_mantissa, q, a_mantissa), a_exponent - b_exponent);
  const auto unit = [](Number<T> x) { return Select(IsFiniteNonzero(x), 1, x); };
  const Number<T> special =
      unit(a) * Select(IsZero(b), kInfinity, Select(Abs(b) == kInfinity, 0, unit(b)));
  return WithSign(Select(IsFiniteNonzero(a) & IsFiniteNonzero(b), finite, Abs(special)),
                  FromBits(ToBits(a) ^ ToBits(b)));
}

template <typename T>
Attempt<Number<T>> TryDivide(Number<T> a, Number<T> b) {
  if (ExactReciprocal(b)) return {Divide(a, b), {}};
  const T constant = ConstantOf(b).value_or(0);
  const bool known = std::abs(constant) >= kMinDivisor<T> && std::abs(constant) <= kMaxDivisor;
  const Number<T> y = known ? Number<T>(1 / constant) : NearestReciprocal(b);
  const Number<T> q = Correct(a, b, y);
  // Zeros are too common to leave to the long path. Only -0 may lose its sign in the correction.
  const Mask safe = IsSafeQuotient(q, a * y) | (ToBits(a) == 0);
  return {q, known ? safe : safe & (Abs(b) >= kMinDivisor<T>)&(Abs(b) <= kMaxDivisor)};
}

template <typename T>
Number<T> SquareRoot(Number<T> x) {
  constexpr double kScale = TwoTo(2 * Format<T>::kFractionBits);
  const Mask tiny = x < Format<T>::kMinNormal;
  const Mask small = x < 1;
  const Number<T> scaled =
      Select(tiny, ScaleSubnormal(x), x * Select(small, Number<T>(kScale * kScale), 0.25));
  const Number<T> back =
      Select(tiny, TwoTo((1 - Format<T>::kBias) / 2), Select(small, Number<T>(1 / kScale), 2));
  const Number<T> positive = Select(x < kInfinity, TrySquareRoot(scaled).value * back, x);
  return Select(IsZero(x), x, Select(HasPlusSign(x), positive, kNan));
}

// Newton's step, aimed a little low, gives the right result or its predecessor; x exceeds their
// product exactly in the second case (Tuckerman's test).
template <typename T>
Attempt<Number<T>> TrySquareRoot(Number<T> x) {
  Number<T> root = ir::Sqrt(x.value());
  const Number<T> slope = DeviceDivide(-0.5, root);
  if constexpr (!Format<T>::kSingle) root = Fused(Fused(root, root, -x), slope, root);
  const Number<T> excess = Fused(x, TwoTo(-Format<T>::kFractionBits - 3), Fused(root, root, -x));
  const Number<T> low = Fused(excess, slope, root);
  const Number<T> high = FromBits(ToBits(low) + 1);
  // Special arguments, overflow and an estimate that took a subnormal for zero fail this one test
  // too: they leave a NaN or nothing positive, and the successor of infinity is a NaN.
  const Mask valid = high > std::sqrt(kMinForResidual<T>);
  return {Select(Fused(low, high, -x) < 0, high, low), valid};
}

template <typename T>
Number<T> Remainder(Number<T> a, Number<T> b) {
  using F = Format<T>;
  using I = Integer<T>;
  const auto [a_exponent, a_mantissa] = Split(a);
  const auto [b_exponent, b_mantissa] = Split(b);
  const Mask valid = (Abs(a) < kInfinity) & (Abs(b) <= kInfinity) & ~IsZero(b);
  const I modulus = Significand(b_mantissa);
  const I rest =
      ShiftModulo<T>(Significand(a_mantissa), Select(valid, a_exponent - b_exponent, 0), modulus);
  const auto mantissa =
      Convert<Number<T>>(Select(rest < 0, rest + modulus, rest)) * TwoTo(-F::kFractionBits);
  const Number<T> magnitude =
      Scale(mantissa, Convert<Number<T>>(b_exponent) + (kScaleRounder<F> - F::kBias));
  const Mask is_smaller = ToBits(Magnitude(a)) < ToBits(Magnitude(b));
  return Select(valid, Select(is_smaller, a, WithSign(magnitude, a)), kNan);
}

template Number<float> Divide(Number<float>, Number<float>);
template Number<double> Divide(Number<double>, Number<double>);
template Attempt<Number<float>> TryDivide(Number<float>, Number<float>);
template Attempt<Number<double>> TryDivide(Number<double>, Number<double>);
template Number<float> SquareRoot(Number<float>);
template Number<double> SquareRoot(Number<double>);
template Attempt<Number<float>> TrySquareRoot(Number<float>);
template Attempt<Number<double>> TrySquareRoot(Number<double>);
template Number<float> Remainder(Number<float>, Number<float>);
template Number<double> Remainder(Number<double>, Number<double>);

}  // namespace sw::math::symbolic
