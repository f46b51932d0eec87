#include "core/compiler/math/power.h"

namespace sw::math::symbolic {

bool IsTwo(ir::Value x) { return x.id() == x.Like(2).id(); }

ir::Value IntegerPower(ir::Value base, ir::Value exponent) {
  if (IsTwo(exponent)) return base * base;
  ir::Builder& builder = base.builder();
  const ir::Value zero = base.Like(0);
  const ir::Value one = base.Like(1);
  ir::Value start = one;
  if (IsSigned(base.type())) {
    // Only 1 and -1 survive a negative exponent, and then only its parity matters.
    const ir::Value negative = exponent < zero;
    start = Select(negative & (base != one) & (base != base.Like(-1)), zero, one);
    exponent = Select(negative, exponent & one, exponent);
  }
  const ir::Value result = builder.Variable(start);
  const ir::Value square = builder.Variable(base);
  const ir::Value bits_left = builder.Variable(exponent);
  const auto take_bit = [&] {
    const ir::Value factor = builder.Get(square);
    const ir::Value bits = builder.Get(bits_left);
    builder.Set(result, builder.Get(result) * Select((bits & one) == one, factor, one));
    builder.Set(square, factor * factor);
    builder.Set(bits_left, bits >> one);
  };
  builder.While([&] { return builder.Get(bits_left) != zero; }, take_bit);
  return builder.Get(result);
}

}  // namespace sw::math::symbolic
