#include "core/compiler/targets/machine/arithmetic.h"

#include <algorithm>
#include <bit>

namespace sw::machine {
namespace {

using ir::Op;

const char* ByKind(const Ssa& x, const char* floats, const char* signs, const char* naturals) {
  const DType type = x.type.element;
  if (IsFloat(type)) return floats;
  return IsSigned(type) ? signs : naturals;
}

Ssa Words(Assembly& a, const Ssa& x) { return a.Bitcast(x, UnsignedOfBits(Bits(x.type.element))); }

bool IsConstantNumber(const Ssa& x) {
  if (!x.bits) return false;
  const uint64_t infinity = FloatConstant(x.type, HUGE_VAL).bits.value_or(0);
  return (*x.bits & MaxOf(SignedOfBits(Bits(x.type.element)))) <= infinity;
}

// A NaN wins, and -0 < +0. The processor's own instructions give their second operand in either
// case, so they are applied both ways round.
Ssa FloatExtreme(Assembly& a, bool is_min, const Ssa& x, const Ssa& y) {
  if (IsConstantNumber(x) && !y.bits) return FloatExtreme(a, is_min, y, x);
  const char* beats = is_min ? "fcmp olt" : "fcmp ogt";
  if (IsConstantNumber(y)) {
    const bool wins_ties = y.bits == FloatConstant(y.type, is_min ? -0.0 : 0.0).bits;
    if (wins_ties) beats = is_min ? "fcmp ole" : "fcmp oge";
    return a.Select(a.Compare(beats, y, x), y, x);
  }
  const Ssa first = Words(a, a.Select(a.Compare(beats, x, y), x, y));
  const Ssa second = Words(a, a.Select(a.Compare(beats, y, x), y, x));
  const Ssa extreme = a.Bitcast(a.Binary(is_min ? "or" : "and", first, second), x.type.element);
  const Ssa has_nan = a.Compare("fcmp uno", x, y);
  return a.Select(has_nan, a.Binary("fadd", x, y), extreme);
}

Ssa Magnitude(Assembly& a, const Ssa& x) {
  if (IsFloat(x.type.element)) return a.Intrinsic("fabs", {x});
  return IsSigned(x.type.element) ? a.Intrinsic("abs", {x, Constant({DType::kBool}, 0)}) : x;
}

Ssa Shift(Assembly& a, Op op, const Ssa& x, const Ssa& count) {
  const Ssa limited = a.Binary("and", count, Constant(count.type, Bits(x.type.element) - 1));
  return a.Binary(op == Op::kShiftLeft ? "shl" : ByKind(x, "", "ashr", "lshr"), x,
                  a.Splat(limited, x.type.lanes));
}

Ssa EncodeFloat16(Assembly& a, const Ssa& x) {
  const Ssa bits = Words(a, a.Cast("fptrunc", x, x.type.With(DType::kFloat16)));
  const Ssa sign = a.Binary("and", bits, Constant(bits.type, 0x8000));
  // NaNs are quiet by now, so this drops their payloads.
  const Ssa magnitude = a.Binary("xor", bits, sign);
  return a.Binary("or", sign, a.Intrinsic("umin", {magnitude, Constant(bits.type, 0x7E00)}));
}

// An elementary function or a remainder that has not been inlined.
Ssa CallFunction(Context& context, Op op, const Ssa& x, const Ssa& y) {
  const DType type = x.type.element;
  const host::Primitive loop =
      op == Op::kRem ? host::FindScalarLoop(op, type) : host::FindFunctionLoop(op, type);
  const std::array in = {context.InScratch(1, x), context.InScratch(2, y.exists() ? y : x)};
  context.Call(loop, context.Scratch(0), in, Int64(std::max<int64_t>(x.type.lanes, loop.granule)));
  return context.a.Load(x.type, context.Scratch(0));
}

Ssa ComputeAlike(Context& context, const ir::Instruction& instruction, const Ssa& x, const Ssa& y,
                 const Ssa& z) {
  Assembly& a = context.a;
  switch (const Op op = instruction.op) {
    case Op::kAdd:
    case Op::kMul:
    case Op::kMin:
    case Op::kMax: return Combine(a, op, x, y);
    case Op::kSub: return a.Binary(ByKind(x, "fsub", "sub", "sub"), x, y);
    case Op::kDiv: return a.Binary("fdiv", x, y);
    case Op::kNeg:
      return IsFloat(x.type.element) ? a.Pure(x.type, "fneg ", x)
                                     : a.Binary("sub", Constant(x.type, 0), x);
    case Op::kAbs: return Magnitude(a, x);
    case Op::kFma: return a.Intrinsic("fma", {x, y, z});
    case Op::kFloor: return a.Intrinsic("floor", {x});
    case Op::kSqrt: return a.Intrinsic("sqrt", {x});
    case Op::kAnd: return a.Binary("and", x, y);
    case Op::kOr: return a.Binary("or", x, y);
    case Op::kXor: return a.Binary("xor", x, y);
    case Op::kNot: return a.Not(x);
    case Op::kEqual: return a.Compare(ByKind(x, "fcmp oeq", "icmp eq", "icmp eq"), x, y);
    case Op::kNotEqual: return a.Compare(ByKind(x, "fcmp une", "icmp ne", "icmp ne"), x, y);
    case Op::kLess: return a.Compare(ByKind(x, "fcmp olt", "icmp slt", "icmp ult"), x, y);
    case Op::kLessEqual: return a.Compare(ByKind(x, "fcmp ole", "icmp sle", "icmp ule"), x, y);
    case Op::kConvert: return Convert(a, x, instruction.type);
    case Op::kDecodeHalf:
      return a.Cast("fpext", a.Bitcast(x, DType::kFloat16), x.type.With(DType::kFloat32));
    case Op::kEncodeHalf: return EncodeFloat16(a, x);
    case Op::kBitcast: return a.Bitcast(x, instruction.type);
    default: return CallFunction(context, op, x, y);
  }
}

}  // namespace

Ssa Combine(Assembly& a, Op op, const Ssa& x, const Ssa& y) {
  if (op == Op::kAdd) return a.Binary(ByKind(x, "fadd", "add", "add"), x, y);
  if (op == Op::kMul) return a.Binary(ByKind(x, "fmul", "mul", "mul"), x, y);
  if (IsFloat(x.type.element)) return FloatExtreme(a, op == Op::kMin, x, y);
  return a.Intrinsic(op == Op::kMin ? ByKind(x, "", "smin", "umin") : ByKind(x, "", "smax", "umax"),
                     {x, y});
}

Ssa Convert(Assembly& a, const Ssa& x, DType to) {
  const DType from = x.type.element;
  const Type type = x.type.With(to);
  if (from == DType::kBool) {
    return IsFloat(to) ? a.Select(x, FloatConstant(type, 1), Constant(type, 0))
                       : a.Cast("zext", x, type);
  }
  if (IsFloat(to)) {
    const char* resize = Bits(to) < Bits(from) ? "fptrunc" : "fpext";
    return a.Cast(ByKind(x, resize, "sitofp", "uitofp"), x, type);
  }
  if (!IsFloat(from)) return a.Resize(x, to);
  const Type wide = Bits(to) < 32 ? type.With(DType::kInt32) : type;
  // The result would be poison if it is out of range.
  const Ssa whole = a.Cast(IsSigned(wide.element) ? "fptosi" : "fptoui", x, wide);
  return a.Resize(a.Pure(wide, "freeze ", whole), to);
}

Ssa Compute(Context& context, const ir::Instruction& instruction, std::array<Ssa, 3> in) {
  Assembly& a = context.a;
  const Op op = instruction.op;
  const int lanes = std::max({in[0].type.lanes, in[1].type.lanes, in[2].type.lanes});
  const auto spread = [&](int i) { return in[i].exists() ? a.Splat(in[i], lanes) : Ssa(); };
  // These are faster with one operand as a scalar.
  if (op == Op::kSelect) {
    const Ssa chosen = spread(1);
    return a.Select(in[0], chosen, spread(2));
  }
  if (op == Op::kShiftLeft || op == Op::kShiftRight) return Shift(a, op, spread(0), in[1]);
  if ((op == Op::kDiv || op == Op::kRem) && IsInteger(instruction.type)) {
    return DivideIntegers(context, op, spread(0), in[1]);
  }
  in = {spread(0), spread(1), spread(2)};
  return ComputeAlike(context, instruction, in[0], in[1], in[2]);
}

}  // namespace sw::machine
