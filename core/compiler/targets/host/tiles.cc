#include "core/compiler/targets/host/tiles.h"

#include <algorithm>
#include <bit>

namespace sw::host {
namespace {

using ir::Op;

// A lane's column or row, if the rows are whole groups and fill the workgroup.
Tiled Split(Writer& writer, Op op, uint64_t constant) {
  if (constant >= writer.lane_count()) return {};
  const int shift = op == Op::kAnd ? std::countr_one(constant) : static_cast<int>(constant);
  if (shift < std::countr_zero(kGroupLanes) || shift > std::countr_zero(writer.lane_count())) {
    return {};
  }
  if (op == Op::kShiftRight) return {.shift = shift, .skip = writer.Constant(1)};
  if (!std::has_single_bit(constant + 1)) return {};
  return {shift, kZeroSlot, writer.Constant(1), writer.Constant(-(int64_t{1} << shift))};
}

Tiled Sum(Writer& writer, const Value& a, const Value& b) {
  const int shift = std::max(a.tiled.shift, b.tiled.shift);
  const auto fits = [&](const Value& v) { return v.is_affine() || v.tiled.shift == shift; };
  if (shift == 0 || !fits(a) || !fits(b)) return {};
  const Tiled x = AsTiled(writer, a);
  const Tiled y = AsTiled(writer, b);
  return {shift, writer.Add(x.base, y.base), writer.Add(x.stride, y.stride),
          writer.Add(x.skip, y.skip)};
}

Tiled Product(Writer& writer, const Tiled& a, const Value& b) {
  if (a.shift == 0 || !b.is_uniform()) return {};
  const Slot factor = ToScalar(writer, b);
  return {a.shift, writer.Mul(a.base, factor), writer.Mul(a.stride, factor),
          writer.Mul(a.skip, factor)};
}

Rectangle Below(Writer& writer, const Tiled& a, const Value& b) {
  if (a.shift == 0 || !b.is_uniform()) return {};
  const int64_t width = int64_t{1} << a.shift;
  const Slot rows = writer.Constant(writer.lane_count() >> a.shift);
  const Slot columns = writer.Constant(width);
  const auto prefix = [&](Slot count) {
    return writer.Apply(PrefixLength, a.base, ToScalar(writer, b), count);
  };
  const Slot one = writer.Constant(1);
  if (a.stride == kZeroSlot && a.skip == one) return {a.shift, prefix(rows), columns};
  if (a.stride == one && a.skip == writer.Constant(-width)) return {a.shift, rows, prefix(columns)};
  return {};
}

Rectangle Overlap(Writer& writer, const Rectangle& a, const Rectangle& b) {
  if (a.shift == 0 || a.shift != b.shift) return {};
  const ScalarFunction least = FindScalarOp(Op::kMin, DType::kInt64);
  return {a.shift, writer.Apply(least, a.rows, b.rows), writer.Apply(least, a.columns, b.columns)};
}

}  // namespace

Tiled AsTiled(Writer& writer, const Value& value) {
  return value.is_affine() ? Tiled{0, ToScalar(writer, value), value.stride} : value.tiled;
}

void DescribeTile(Writer& writer, const ir::Instruction& instruction, DType type, const Value& a,
                  const Value& b, std::optional<uint64_t> constant, Value& result) {
  const Op op = instruction.op;
  if (type == DType::kBool && op == Op::kAnd) {
    result.rectangle = Overlap(writer, a.rectangle, b.rectangle);
  }
  if (type != DType::kInt32 && type != DType::kInt64) return;
  const bool is_lane =
      a.kind == Value::Kind::kAffine && a.slot == kZeroSlot && a.stride == writer.Constant(1);
  if ((op == Op::kAnd || op == Op::kShiftRight) && is_lane && constant) {
    result.tiled = Split(writer, op, *constant);
  } else if (op == Op::kLess) {
    result.rectangle = Below(writer, a.tiled, b);
  } else if (op == Op::kAdd && instruction.imm == ir::kNoWrap) {
    result.tiled = Sum(writer, a, b);
  } else if (op == Op::kMul && instruction.imm == ir::kNoWrap) {
    result.tiled = a.is_uniform() ? Product(writer, b.tiled, a) : Product(writer, a.tiled, b);
  }
}

}  // namespace sw::host
