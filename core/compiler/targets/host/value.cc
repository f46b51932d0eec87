#include "core/compiler/targets/host/value.h"

#include "core/compiler/targets/host/arithmetic.h"

namespace sw::host {
namespace {

Place WritePrefixMask(Writer& writer, Slot count, int width) {
  const DType type = width == 8 ? DType::kInt64 : DType::kInt32;
  const Place lane = writer.Ramp(kZeroSlot, writer.Constant(1), ItemSize(type));
  const Place mask = WriteOp(writer, ir::Op::kLess, type, {lane, writer.Splat(count, lane.width)});
  return ResizeMask(writer, mask, width);
}

}  // namespace

Slot ToScalar(Writer& writer, const Value& value) {
  return value.kind == Value::Kind::kLanes ? writer.Extract(value.place) : value.slot;
}

Place ToLanes(Writer& writer, const Value& value, int width) {
  switch (value.kind) {
    case Value::Kind::kNone: break;
    case Value::Kind::kScalar: return writer.Splat(value.slot, width);
    case Value::Kind::kAffine: return writer.Ramp(value.slot, value.stride, width);
    case Value::Kind::kPrefix: return WritePrefixMask(writer, value.slot, width);
    case Value::Kind::kLanes: return ResizeMask(writer, value.place, width);
  }
  return {};
}

Place ToMask(Writer& writer, const Value& condition) {
  return condition.kind == Value::Kind::kLanes ? condition.place
                                               : ToLanes(writer, condition, kBoolWidth);
}

Slot CountWhere(Writer& writer, const Value& condition, Slot lanes) {
  if (condition.is_uniform()) {
    return writer.Apply(FindScalarOp(ir::Op::kAnd, DType::kInt64), ToScalar(writer, condition),
                        lanes);
  }
  if (lanes == writer.all_lanes()) return condition.slot;
  return writer.Apply(FindScalarOp(ir::Op::kMin, DType::kInt64), condition.slot, lanes);
}

Lanes Where(Writer& writer, const Value& condition) {
  if (!condition.exists()) return writer.active();
  if (writer.active().is_masked() || !condition.is_prefix()) return MaskWhere(writer, condition);
  return {CountWhere(writer, condition, writer.active().end)};
}

Lanes MaskWhere(Writer& writer, const Value& condition) {
  const Lanes mask = writer.NewMask();
  writer.KeepWhere(mask, ToMask(writer, condition));
  return mask;
}

Place NewVariable(Writer& writer, const Value& initial, int width) {
  const Place variable = writer.NewRegister(width, Place::Kind::kVariable);
  writer.Copy(variable, ToLanes(writer, initial, width), writer.active());
  return variable;
}

Value CopyOf(Writer& writer, const Place& place) {
  const Place copy = writer.NewRegister(place.width);
  writer.Copy(copy, place, writer.active());
  return Value::InLanes(copy);
}

}  // namespace sw::host
