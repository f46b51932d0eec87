#include "core/ops/random_stream.h"

#include <numbers>

#include "core/compiler/math/special.h"
#include "core/ops/dtypes.h"

namespace sw::random_stream {

using ir::Value;

Words Split(Value number) {
  const Value low = Convert(number, DType::kUint32);
  if (number.type() == DType::kUint32) return {low.Like(0), low};
  const int shift = number.type() == DType::kInt32 ? 31 : 32;
  return {Convert(ShiftedRight(number, shift), DType::kUint32), low};
}

Value Join(const Words& words) {
  return ShiftedLeft(Convert(words.high, DType::kUint64), 32) | Convert(words.low, DType::kUint64);
}

Words Threefry(const Words& key, const Words& counter) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::array schedule = {key.high, key.low, key.high ^ key.low ^ key.low.Like(0x1BD1'1BDA)};
  Value a = counter.high + schedule[0];
  Value b = counter.low + schedule[1];
  for (int round = 0; round < 20; ++round) {
    const int rotation = kRotations[round % 8];
    a = a + b;
    const Value left = ShiftedLeft(b, rotation);
    b = (left | ShiftedRight(b, 32 - rotation)) ^ a;
    if (round % 4 != 3) continue;
    const int injection = (round / 4) + 1;
    a = a + schedule[injection % 3];
    b = b + (schedule[(injection + 1) % 3] + b.Like(injection));
  }
  return {a, b};
}

Value Scaled(Value bits, DType type, int exponent) {
  const Value number = Convert(Bitcast(bits, DType::kInt32), type);
  return number * number.Like(std::ldexp(1.0, exponent));
}

Value Fraction(const Words& words, DType type) {
  const Value top = Scaled(ShiftedRight(words.high, 8), type, -24);
  if (type == DType::kFloat32) return top;
  const Value upper = ShiftedLeft(LowBits(words.high, 8), 21);
  return top + Scaled(upper | ShiftedRight(words.low, 11), type, -53);
}

Value OddSeries(Value x, double (*coefficient)(int)) {
  int k = x.type() == DType::kFloat32 ? 6 : 10;
  const Value square = x * x;
  Value sum = x.Like(coefficient(k));
  while (k-- > 0) sum = (sum * square) + x.Like(coefficient(k));
  return sum * x;
}

Value Logarithm(Value x) {
  const DType integer = SignedOfBits(Bits(x.type()));
  const int fraction_bits = FractionBits(x.type());
  const Value bits = Bitcast(x, integer);
  const Value exponent = ShiftedRight(bits - Bitcast(x.Like(0.75), integer), fraction_bits);
  const Value mantissa = Bitcast(bits - ShiftedLeft(exponent, fraction_bits), x.type());
  const Value below = mantissa - x.Like(1);
  const Value series =
      OddSeries(below / (mantissa + x.Like(1)), [](int k) { return 2.0 / ((2 * k) + 1); });
  return (Convert(Convert(exponent, DType::kInt32), x.type()) * x.Like(std::numbers::ln2)) + series;
}

Value Sine(Value x) {
  return OddSeries(x, [](int k) {
    double factorial = 1;
    for (int i = 2; i <= (2 * k) + 1; ++i) factorial *= i;
    return (k % 2 == 0 ? 1 : -1) / factorial;
  });
}

Value Exponential(Value x) {
  constexpr double kHigh = 0x1.62ep-1;  // of ln(2); short, so that its multiples are exact
  constexpr double kLow = 0x1.0bfbe8e7bcd5ep-15;
  const Value bounded = Max(x, x.Like(-1000));
  const Value exponent = Floor((bounded * x.Like(std::numbers::log2e)) + x.Like(0.5));
  const Value rest = (bounded - (exponent * x.Like(kHigh))) - (exponent * x.Like(kLow));
  Value sum = x.Like(1);
  for (int k = x.type() == DType::kFloat32 ? 8 : 14; k > 0; --k) {
    sum = x.Like(1) + (sum * rest * x.Like(1.0 / k));
  }
  return math::Ldexp(sum, Convert(exponent, DType::kFloat32));
}

// The radius gets more bits than the type holds, which deepens the tails.
Value StandardNormal(const Words& first, const Words& second, DType type) {
  const bool is_wide = type == DType::kFloat64;
  const int radius_bits = is_wide ? 64 : 40;
  const Value rest = is_wide ? LowBits(second.high, 11)
                             : ShiftedLeft(LowBits(first.high, 8), 8) | LowBits(first.low, 8);
  const Value top = Fraction({first.high, second.high}, type);
  const Value u =
      top + (Scaled(rest, type, -radius_bits) + top.Like(std::ldexp(0.5, -radius_bits)));
  const Value turn = (Fraction({first.low, second.low}, type) - u.Like(0.5)) +
                     u.Like(std::ldexp(0.25, -FractionBits(type)));
  const Value radius = Sqrt(Logarithm(u) * u.Like(-2));
  return radius * Sine(turn * u.Like(std::numbers::pi));
}

}  // namespace sw::random_stream
