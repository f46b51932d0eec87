#include "core/compiler/math/log_add_exp.h"

#include <numbers>

#include "core/compiler/math/exact.h"
#include "core/compiler/math/format.h"

namespace sw::math {
namespace {

using exact::ByWidth;
using exact::Pair;
using ir::Value;

// Arithmetic on pairs, which has twice the precision of their type.

Pair Normalize(Value high, Value low) {
  const Value sum = high + low;
  return {sum, low - (sum - high)};
}

Pair Add(Pair a, Pair b) {
  const Pair sum = exact::Sum(a.high, b.high);
  return Normalize(sum.high, sum.low + (a.low + b.low));
}

Pair Add(Pair a, Value b) {
  const Pair sum = exact::Sum(a.high, b);
  return Normalize(sum.high, sum.low + a.low);
}

Pair Multiply(Pair a, Pair b) {
  const Pair product = exact::Product(a.high, b.high);
  return {product.high, product.low + ((a.high * b.low) + (a.low * b.high))};
}

Pair Divide(Pair a, Pair b) {
  const Value quotient = a.high / b.high;
  const Pair back = exact::Product(quotient, b.high);
  return {quotient, ((((a.high - back.high) - back.low) + a.low) - (quotient * b.low)) / b.high};
}

Pair Scale(Pair a, Value power_of_two) { return {a.high * power_of_two, a.low * power_of_two}; }

// e^r - 1 for |r| <= ln 2 / 2, from the Pade approximant (even + odd) / (even - odd) of e^r. Its
// coefficients are whole numbers that the type holds exactly.
Pair SmallExpm1(Pair r) {
  const int degree = r.high.type() == DType::kFloat32 ? 5 : 10;
  const Pair square = Multiply(r, r);
  std::array<Pair, 2> sums;  // of the even powers, and of the odd ones over r
  double coefficient = 1;
  for (int k = degree; k >= 0; --k) {
    Pair& sum = sums[k % 2];
    const Value term = r.high.Like(coefficient);
    sum = sum.high.exists() ? Add(Multiply(sum, square), term) : Pair{term, term.Like(0)};
    coefficient = coefficient * k * ((2 * degree) - k + 1) / (degree - k + 1);
  }
  const Pair odd = Multiply(sums[1], r);
  return Divide(Scale(odd, r.high.Like(2)), Add(sums[0], Pair{-odd.high, -odd.low}));
}

// e^x is 2^exponent * (1 + fraction).
struct Exponential {
  Value exponent;
  Pair fraction;
};

Exponential PreciseExp(Value x) {
  // ln 2 in pieces. All but the last are short enough for exact products with the exponent.
  static constexpr std::array kNarrow = {0x1.62e4p-1, 0x1.7f7ep-20, -0x1.c610cap-37};
  static constexpr std::array kWide = {0x1.62e42fefa38p-1, 0x1.ef35793c768p-45,
                                       -0x1.9ff0342542fc3p-90};
  const Value exponent = exact::Round(x * x.Like(std::numbers::log2e));
  Pair rest = {x, x.Like(0)};
  for (size_t i = 0; i < kWide.size(); ++i) {
    rest = Add(rest, exponent * ByWidth(x, -kNarrow[i], -kWide[i]));
  }
  return {exponent, SmallExpm1(rest)};
}

// For a whole exponent whose power is a normal number.
Value PowerOfTwo(Value exponent) {
  const Value biased = Convert(exponent + ByWidth(exponent, 127, 1023), DType::kInt32);
  const Value bits = Convert(biased, SignedOfBits(Bits(exponent.type())));
  return Bitcast(bits << bits.Like(Bits(bits.type()) == 32 ? 23 : 52), exponent.type());
}

// (e^larger - 1) + e^smaller, for operands that are negative and have a result near 0.
Value Excess(Value larger, Value smaller) {
  // The terms are lifted by 2^kLift, so that their low halves do not underflow.
  constexpr int kLift = 80;
  const Value lift = larger.Like(TwoTo(kLift));
  // Then e^larger - 1 is `larger` itself, to twice its precision.
  const Value is_tiny = larger > ByWidth(larger, -0x1p-55, -0x1p-120);
  const Exponential first = PreciseExp(larger);
  const Value scale = PowerOfTwo(first.exponent + larger.Like(kLift));
  const Pair whole = Add(Scale(first.fraction, scale), scale - lift);
  const Pair deficit = {Select(is_tiny, larger * lift, whole.high),
                        Select(is_tiny, larger.Like(0), whole.low)};
  const Exponential second = PreciseExp(smaller);
  const Pair addend = Scale(Add(second.fraction, smaller.Like(1)),
                            PowerOfTwo(second.exponent + smaller.Like(kLift)));
  return ((deficit.high + addend.high) + (deficit.low + addend.low)) * larger.Like(TwoTo(-kLift));
}

}  // namespace

Value LogAddExp(Value a, Value b) {
  const Value zero = a.Like(0);
  const Value larger = Max(a, b);
  const Value smaller = Min(a, b);
  const Pair gap = exact::Sum(smaller, -larger);
  const Value ratio = Exp(Select(a == b, zero, gap.high));
  const Value rise = Log1p(Select(exact::IsFinite(gap.low), ratio + (ratio * gap.low), ratio));
  const Value sum = larger + rise;

  // The error of `rise` counts for more as the sum cancels. Mending that is costly.
  ir::Builder& builder = a.builder();
  const Value result = builder.Variable(sum);
  builder.If((larger < zero) & (Abs(sum) < rise) & (rise < larger * a.Like(-4)),
             [&] { builder.Set(result, Log1p(Excess(larger, smaller))); });
  return builder.Get(result);
}

}  // namespace sw::math
