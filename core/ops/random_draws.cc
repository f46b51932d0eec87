#include "core/ops/random_draws.h"

#include <cmath>
#include <numbers>

#include "core/ops/dtypes.h"

namespace sw {
namespace {

using ir::Value;

// A 64-bit number as two uint32 values.
struct Words {
  Value high;
  Value low;
};

Value ShiftedLeft(Value bits, int count) { return bits << bits.Like(count); }
Value ShiftedRight(Value bits, int count) { return bits >> bits.Like(count); }
Value LowBits(Value bits, int count) { return bits & bits.Like(std::ldexp(1.0, count) - 1); }

Words Split(Value number) {
  const Value low = Convert(number, DType::kUint32);
  if (number.type() == DType::kUint32) return {low.Like(0), low};
  const int shift = number.type() == DType::kInt32 ? 31 : 32;
  return {Convert(ShiftedRight(number, shift), DType::kUint32), low};
}

Value Join(const Words& words) {
  return ShiftedLeft(Convert(words.high, DType::kUint64), 32) | Convert(words.low, DType::kUint64);
}

// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011).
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

Words FirstBlock(const Elements& inputs) { return Threefry(Split(inputs[0]), Split(inputs[1])); }

Words SecondBlock(const Elements& inputs) {
  const Words position = Split(inputs[1]);
  return Threefry(Split(inputs[0]), {position.high ^ position.high.Like(0x1p31), position.low});
}

// For a number that both int32 and the float type hold exactly.
Value Scaled(Value bits, DType type, int exponent) {
  const Value number = Convert(Bitcast(bits, DType::kInt32), type);
  return number * number.Like(std::ldexp(1.0, exponent));
}

// The top 24 or 53 bits, after a binary point.
Value Fraction(const Words& words, DType type) {
  const Value top = Scaled(ShiftedRight(words.high, 8), type, -24);
  if (type == DType::kFloat32) return top;
  const Value upper = ShiftedLeft(LowBits(words.high, 8), 21);
  return top + Scaled(upper | ShiftedRight(words.low, 11), type, -53);
}

// The sum of coefficient(k) * x^(2k + 1), by Horner's rule.
Value OddSeries(Value x, double (*coefficient)(int)) {
  int k = x.type() == DType::kFloat32 ? 6 : 10;
  const Value square = x * x;
  Value sum = x.Like(coefficient(k));
  while (k-- > 0) sum = (sum * square) + x.Like(coefficient(k));
  return sum * x;
}

// Of a positive, normal number.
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

// Within a quarter turn of zero.
Value Sine(Value x) {
  return OddSeries(x, [](int k) {
    double factorial = 1;
    for (int i = 2; i <= (2 * k) + 1; ++i) factorial *= i;
    return (k % 2 == 0 ? 1 : -1) / factorial;
  });
}

// The upper half of the product of two unsigned integers.
Value MultiplyHigh(Value a, Value b) {
  const int half = Bits(a.type()) / 2;
  const Value a_high = ShiftedRight(a, half);
  const Value b_high = ShiftedRight(b, half);
  const Value a_low = LowBits(a, half);
  const Value b_low = LowBits(b, half);
  const Value first = ShiftedRight(a_low * b_low, half) + (a_high * b_low);
  const Value second = LowBits(first, half) + (a_low * b_high);
  return (a_high * b_high) + ShiftedRight(first, half) + ShiftedRight(second, half);
}

}  // namespace

Value DrawFraction(const Elements& inputs, DType type) {
  return Fraction(FirstBlock(inputs), type);
}

// Box and Muller's method. The radius gets more bits than the type holds, which deepens the tails.
Value DrawNormal(const Elements& inputs, DType type) {
  const bool is_wide = type == DType::kFloat64;
  const Words first = FirstBlock(inputs);
  const Words second = is_wide ? SecondBlock(inputs) : first;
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

// The whole part of the bound times a fraction with twice as many bits.
Value DrawBelow(const Elements& inputs) {
  const Value bound = inputs[2];
  const bool is_wide = bound.type() == DType::kUint64;
  const Words first = FirstBlock(inputs);
  const Value high = is_wide ? Join(first) : first.high;
  const Value low = is_wide ? Join(SecondBlock(inputs)) : first.low;
  const Value middle = high * bound;
  const Value carry = Convert(middle + MultiplyHigh(low, bound) < middle, bound.type());
  return Select(bound == bound.Like(0), high, MultiplyHigh(high, bound) + carry);
}

}  // namespace sw
