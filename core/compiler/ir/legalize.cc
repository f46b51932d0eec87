#include "core/compiler/ir/legalize.h"

#include "core/compiler/ir/builder.h"

namespace sw::ir {
namespace {

// The built-in min and max either drop NaNs or leave them undefined.
Value Extreme(Op op, Value a, Value b) {
  const Value a_wins = op == Op::kMin ? a < b : a > b;
  return Select(IsFloat(a.type()) ? a_wins | IsNan(a) : a_wins, a, b);
}

Value Magnitude(Value a) { return IsSigned(a.type()) ? Select(a < a.Like(0), -a, a) : a; }

// On the targets, x / 0 and MIN / -1 are undefined behaviour, not just undefined values.
Value SafeDivisor(Value a, Value b) {
  Value unsafe = b == b.Like(0);
  if (IsSigned(a.type())) {
    const Value lowest = a.builder().Constant(a.type(), static_cast<uint64_t>(MinOf(a.type())));
    unsafe = unsafe | ((a == lowest) & (b == b.Like(-1)));
  }
  return Select(unsafe, b.Like(1), b);
}

// Vulkan leaves OpSRem undefined for negative operands.
Value Remainder(Value a, Value b) { return IsSigned(a.type()) ? a - ((a / b) * b) : a % b; }

// Drivers may convert by way of float64, or each 32-bit half separately, and both ways round twice.
// This shifts the number into 32 bits with a sticky bit for what was lost, so that only one step
// rounds.
Value WideIntegerToFloat32(Value a) {
  const Value wide = Bitcast(Magnitude(a), DType::kUint64);
  const Value high = Convert(wide >> wide.Like(32), DType::kUint32);
  const Value exponent = Bitcast(Convert(high, DType::kFloat32), DType::kUint32) >> high.Like(23);
  // The bit length of `high`, or one more if it rounded up.
  const Value shift = Select(high == high.Like(0), high, exponent - high.Like(126));
  const Value wide_shift = Convert(shift, DType::kUint64);
  const Value kept = wide >> wide_shift;
  const Value sticky = Select((kept << wide_shift) == wide, high.Like(0), high.Like(1));
  const Value scale = Bitcast((shift + high.Like(127)) << high.Like(23), DType::kFloat32);
  const Value result = Convert(Convert(kept, DType::kUint32) | sticky, DType::kFloat32) * scale;
  return IsSigned(a.type()) ? Select(a < a.Like(0), -result, result) : result;
}

Value Conversion(Value a, DType type) {
  Builder& b = a.builder();
  if (a.type() == DType::kBool) return Select(a, b.Number(type, 1), b.Number(type, 0));
  const bool is_wide_integer = IsInteger(a.type()) && Bits(a.type()) == 64;
  return is_wide_integer && type == DType::kFloat32 ? WideIntegerToFloat32(a) : Value();
}

Value Replace(Builder& builder, const Instruction& old, const std::array<Value, 3>& operands) {
  const Value a = operands[0];
  const Value b = operands[1];
  if (old.op == Op::kMin || old.op == Op::kMax) return Extreme(old.op, a, b);
  if (old.op == Op::kConvert) return Conversion(a, old.type);
  // Intel's GPU compiler (1.0.12504) ends the process when it reads OpLogicalNot.
  if (old.op == Op::kNot && old.type == DType::kBool) return a ^ builder.Constant(DType::kBool, 1);
  if (!IsInteger(old.type)) return {};
  switch (old.op) {
    case Op::kAbs: return Magnitude(a);
    case Op::kDiv: return a / SafeDivisor(a, b);
    case Op::kRem: return Remainder(a, SafeDivisor(a, b));
    default: return {};
  }
}

}  // namespace

Kernel Legalize(const Kernel& kernel) { return Rewrite(kernel, Replace); }

}  // namespace sw::ir
