#include <utility>

#include "core/compiler/targets/host/arithmetic.h"

namespace sw::host {
namespace {

using ir::Op;

Value BothHold(Writer& writer, Value a, Value b) {
  if (a.kind != Value::Kind::kPrefix) std::swap(a, b);
  if (a.kind != Value::Kind::kPrefix || !b.is_prefix()) return {};
  return Value::Prefix(CountWhere(writer, b, a.slot));
}

Value IsBelow(Writer& writer, const Value& a, const Value& b) {
  if (a.kind != Value::Kind::kAffine || a.stride != writer.Constant(1) || !b.is_uniform())
    return {};
  return Value::Prefix(writer.Apply(PrefixLength, a.slot, ToScalar(writer, b), writer.all_lanes()));
}

// If only one operand is uniform, it is b.
Value AffineOp(Writer& writer, Op op, const Value& a, const Value& b) {
  const Slot left = ToScalar(writer, a);
  const Slot right = ToScalar(writer, b);
  const Slot base = op == Op::kAdd ? writer.Add(left, right) : writer.Mul(left, right);
  if (a.is_uniform()) return Value::Scalar(base);
  return Value::Affine(
      base, op == Op::kAdd ? writer.Add(a.stride, b.stride) : writer.Mul(a.stride, right));
}

}  // namespace

Value WriteIndexOp(Writer& writer, const ir::Instruction& instruction, DType type, const Value& a,
                   const Value& b) {
  const Op op = instruction.op;
  if (op == Op::kAnd) return BothHold(writer, a, b);
  if (type != DType::kInt32 && type != DType::kInt64) return {};
  if (op == Op::kLess) return IsBelow(writer, a, b);
  if (op != Op::kAdd && op != Op::kMul) return {};
  const Value& first = a.is_uniform() ? b : a;
  const Value& second = a.is_uniform() ? a : b;
  if (op == Op::kMul && !second.is_uniform()) return {};
  // Slots wrap just as int64 does.
  const bool fits = instruction.imm == ir::kNoWrap || (first.is_uniform() && type == DType::kInt64);
  if (fits && first.is_affine() && second.is_affine()) return AffineOp(writer, op, first, second);
  return {};
}

}  // namespace sw::host
