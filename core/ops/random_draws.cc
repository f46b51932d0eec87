#include "core/ops/random_draws.h"

#include "core/ops/random_stream.h"

namespace sw {
namespace {

using namespace random_stream;  // NOLINT(google-build-using-namespace)
using ir::Value;

Words FirstBlock(const Elements& inputs) { return Threefry(Split(inputs[0]), Split(inputs[1])); }

Words SecondBlock(const Elements& inputs) {
  const Words position = Split(inputs[1]);
  return Threefry(Split(inputs[0]), {position.high ^ position.high.Like(0x1p31), position.low});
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

Value DrawNormal(const Elements& inputs, DType type) {
  const Words first = FirstBlock(inputs);
  return StandardNormal(first, type == DType::kFloat64 ? SecondBlock(inputs) : first, type);
}

// The whole part of the bound times a fraction with twice as many bits.
Value DrawBelow(const Elements& inputs) {
  const Value bound = inputs[2];
  const bool is_wide = bound.type() == DType::kUint64;
  const Words first = FirstBlock(inputs);
  const Value high = is_wide ? Join(first) : first.high;
  Value low = first.low;
  if (is_wide) {
    // A small bound gives the same number in either type.
    low = Select(bound - bound.Like(1) < bound.Like(0x1p32), bound.Like(0),
                 Join(SecondBlock(inputs)));
  }
  const Value middle = high * bound;
  const Value carry = Convert(middle + MultiplyHigh(low, bound) < middle, bound.type());
  return Select(bound == bound.Like(0), high, MultiplyHigh(high, bound) + carry);
}

}  // namespace sw
