#include "core/compiler/math/special.h"

#include <numbers>

#include "core/compiler/math/exact.h"
#include "core/compiler/math/format.h"

namespace sw::math {
namespace {

using ir::Value;

// A power of two that is out of range is applied in up to three factors. Those that shrink x leave
// room for a whole significand above the subnormals, so that only the last can round.
template <typename T>
Value ScaleByPowerOfTwo(Value x, Value exponent) {
  constexpr int kHighest = Format<T>::kBias;
  constexpr int kLowest = 1 - kHighest;
  constexpr int kStepDown = kLowest + Format<T>::kFractionBits + 1;
  for (int step = 0; step < 2; ++step) {
    const Value is_high = exponent > exponent.Like(kHighest);
    const Value is_low = exponent < exponent.Like(kLowest);
    const auto choose = [&](Value like, double high, double low, double neither) {
      return Select(is_high, like.Like(high), Select(is_low, like.Like(low), like.Like(neither)));
    };
    x = Select(is_high | is_low, x * choose(x, TwoTo(kHighest), TwoTo(kStepDown), 1), x);
    exponent = exponent - choose(exponent, kHighest, kStepDown, 0);
  }
  const Value rest = Min(Max(exponent, exponent.Like(kLowest)), exponent.Like(kHighest));
  const Value biased = Convert(rest + rest.Like(kHighest), UnsignedOfBits(Format<T>::kWordBits));
  return x * Bitcast(biased << biased.Like(Format<T>::kFractionBits), x.type());
}

// The sum of `count` terms after a first of 1, of which term k is ratio(k) * x times the one
// before. The ratios stay in range where the coefficients would not.
template <typename Ratio>
Value Series(Value x, int count, Ratio ratio) {
  Value sum = x.Like(1);
  for (int k = count; k > 0; --k) sum = x.Like(1) + (sum * (x * x.Like(ratio(k))));
  return sum;
}

}  // namespace

Value Cbrt(Value x) {
  const Value size = Abs(x);
  const Value estimate = Exp(Log(size) * x.Like(1.0 / 3));
  // One step of Newton's method, which allows for the rounding of the square.
  const exact::Pair square = exact::Product(estimate, estimate);
  const Value excess = (size / square.high - estimate) - (square.low / estimate);
  const Value root = estimate + (excess * x.Like(1.0 / 3));
  return Select(exact::IsFinite(x) & (x != x.Like(0)), exact::CopySign(root, x), x);
}

Value Ldexp(Value x, Value exponent) {
  return x.type() == DType::kFloat32 ? ScaleByPowerOfTwo<float>(x, exponent)
                                     : ScaleByPowerOfTwo<double>(x, exponent);
}

// The asymptotic series diverges, and its smallest term is about e^(-2x). It takes over from the
// power series where that is below the rounding error.
Value BesselI0(Value x) {
  const bool is_single = x.type() == DType::kFloat32;
  const Value size = Abs(x);
  const Value near = Series(size * size, is_single ? 17 : 34, [](int k) { return 0.25 / (k * k); });
  const Value tail = Series(x.Like(1) / size, is_single ? 14 : 30,
                            [](int k) { return (k - 0.5) * (k - 0.5) / (2 * k); });
  // e^x would overflow before the result does.
  const Value root = Exp(size * x.Like(0.5));
  const Value far = root * (tail / Sqrt(size * x.Like(2 * std::numbers::pi))) * root;
  return Select(size < exact::ByWidth(x, 8.5, 18.5), near, Select(exact::IsInf(root), root, far));
}

Value Gcd(Value a, Value b) {
  const auto magnitude = [](Value x) {
    return Convert(IsSigned(x.type()) ? Abs(x) : x, UnsignedOfBits(Bits(x.type())));
  };
  ir::Builder& builder = a.builder();
  const Value dividend = builder.Variable(magnitude(a));
  const Value divisor = builder.Variable(magnitude(b));
  const auto divide = [&] {
    const Value by = builder.Get(divisor);
    // The host also computes the lanes that have left the loop, whose divisor is 0.
    builder.Set(divisor, builder.Get(dividend) % Max(by, by.Like(1)));
    builder.Set(dividend, by);
  };
  builder.While([&] { return builder.Get(divisor) != divisor.Like(0); }, divide);
  return Convert(builder.Get(dividend), a.type());
}

}  // namespace sw::math
