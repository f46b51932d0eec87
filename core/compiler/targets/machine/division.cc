// Integer division, for which there is no vector instruction. Floats stand in for it, and a divisor
// that all lanes share costs one reciprocal, which LLVM hoists out of the loops.

#include <bit>

#include "core/compiler/targets/machine/arithmetic.h"

namespace sw::machine {
namespace {

// A zero gives any result, and becomes a one so that nothing traps.
Ssa NotZero(Assembly& a, const Ssa& x) { return a.Intrinsic("umax", {x, Constant(x.type, 1)}); }

// Division by -1 would trap for the least integer.
Ssa ByInstruction(Assembly& a, const Ssa& x, const Ssa& y) {
  const int lanes = x.type.lanes;
  if (IsUnsigned(x.type.element)) return a.Binary("udiv", x, a.Splat(NotZero(a, y), lanes));
  const Ssa negates = a.Compare("icmp eq", y, Constant(y.type, ~uint64_t{0}));
  const Ssa safe = a.Select(negates, Constant(y.type, 1), NotZero(a, y));
  const Ssa quotient = a.Binary("sdiv", x, a.Splat(safe, lanes));
  return a.Select(negates, a.Binary("sub", Constant(x.type, 0), x), quotient);
}

// For up to 32 bits, in floats with 8 bits to spare. With a half added to the dividend's magnitude,
// the quotient is never so near a whole number that the reciprocal's error could carry it across.
Ssa ByFloats(Assembly& a, const Ssa& x, const Ssa& y) {
  const DType type = x.type.element;
  const DType floats = Bits(type) == 32 ? DType::kFloat64 : DType::kFloat32;
  const Ssa dividend = Convert(a, x, floats);
  const Ssa divisor = Convert(a, y, floats);
  if (y.is_vector()) return Convert(a, a.Binary("fdiv", dividend, divisor), type);
  const Ssa reciprocal = a.Binary("fdiv", FloatConstant(divisor.type, 1), divisor);
  Ssa half = FloatConstant(dividend.type, 0.5);
  if (IsSigned(type)) half = a.Intrinsic("copysign", {half, dividend});
  const Ssa raised = a.Binary("fadd", dividend, half);
  return Convert(a, a.Binary("fmul", raised, a.Splat(reciprocal, x.type.lanes)), type);
}

// For uint64. The reciprocal errs low, so no estimate is too large. The first leaves a rest of at
// most 2^16 divisors, and the second one of less than two.
Ssa ByTwoEstimates(Assembly& a, const Ssa& x, const Ssa& y) {
  const int lanes = x.type.lanes;
  const Ssa as_float = Convert(a, y, DType::kFloat64);
  const Ssa reciprocal =
      a.Splat(a.Binary("fdiv", FloatConstant(as_float.type, 1 - 0x1p-49), as_float), lanes);
  const Ssa divisor = a.Splat(y, lanes);
  Ssa quotient = Constant(x.type, 0);
  Ssa rest = x;
  for (int round = 0; round < 2; ++round) {
    const Ssa product = a.Binary("fmul", Convert(a, rest, DType::kFloat64), reciprocal);
    const Ssa estimate = Convert(a, product, DType::kUint64);
    quotient = a.Binary("add", quotient, estimate);
    rest = a.Binary("sub", rest, a.Binary("mul", estimate, divisor));
  }
  const Ssa is_short = a.Compare("icmp uge", rest, divisor);
  return a.Binary("add", quotient, Convert(a, is_short, DType::kUint64));
}

Ssa ByMagnitudes(Assembly& a, const Ssa& x, const Ssa& y) {
  const auto magnitude = [&](const Ssa& value) {
    return a.Bitcast(a.Intrinsic("abs", {value, Constant({DType::kBool}, 0)}), DType::kUint64);
  };
  const Ssa dividend = magnitude(x);
  const Ssa quotient = a.Bitcast(ByTwoEstimates(a, dividend, magnitude(y)), DType::kInt64);
  const Ssa zero = Constant(x.type, 0);
  const Ssa is_negative = a.Compare("icmp slt", a.Binary("xor", x, a.Splat(y, x.type.lanes)), zero);
  return a.Select(is_negative, a.Binary("sub", zero, quotient), quotient);
}

Ssa Quotient(Context& context, const Ssa& x, const Ssa& y) {
  Assembly& a = context.a;
  const DType type = x.type.element;
  const bool is_wide = Bits(type) == 64;
  // LLVM shifts or multiplies for a constant, but it has no high product of 64-bit vectors.
  if (!x.is_vector() || (y.bits && (!is_wide || std::has_single_bit(*y.bits)))) {
    return ByInstruction(a, x, y);
  }
  if (!is_wide) return ByFloats(a, x, y);
  if (!context.set.is_avx512) return ByInstruction(a, x, y);
  return IsSigned(type) ? ByMagnitudes(a, x, y) : ByTwoEstimates(a, x, y);
}

}  // namespace

Ssa DivideIntegers(Context& context, ir::Op op, const Ssa& dividend, const Ssa& divisor) {
  Assembly& a = context.a;
  Ssa quotient = Quotient(context, dividend, divisor);
  if (op == ir::Op::kDiv) return quotient;
  return a.Binary("sub", dividend,
                  a.Binary("mul", quotient, a.Splat(divisor, dividend.type.lanes)));
}

}  // namespace sw::machine
