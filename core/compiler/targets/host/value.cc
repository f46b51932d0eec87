#include "core/compiler/targets/host/value.h"

#include "core/compiler/targets/host/arithmetic.h"

namespace sw::host {
namespace {

Place WriteRamp(Writer& writer, Slot base, Slot stride, int width) {
  const Place ramp = writer.NewRegister(width);
  writer.AddPass(FindRamp(width), ramp, {writer.Splat(base, width), writer.Splat(stride, width)},
                 writer.active());
  return ramp;
}

Place WritePrefixMask(Writer& writer, Slot count, int width) {
  const DType type = width == 8 ? DType::kInt64 : DType::kInt32;
  const Place lane = WriteRamp(writer, kZeroSlot, writer.Constant(1), ItemSize(type));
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
    case Value::Kind::kAffine: return WriteRamp(writer, value.slot, value.stride, width);
    case Value::Kind::kPrefix: return WritePrefixMask(writer, value.slot, width);
    case Value::Kind::kLanes: return ResizeMask(writer, value.place, width);
  }
  return {};
}

Slot CountWhere(Writer& writer, const Value& condition, Slot lanes) {
  if (condition.kind == Value::Kind::kNone) return lanes;
  if (condition.is_uniform()) {
    return writer.Apply(FindScalarOp(ir::Op::kAnd, DType::kInt64), ToScalar(writer, condition),
                        lanes);
  }
  if (lanes == writer.all_lanes()) return condition.slot;
  return writer.Apply(FindScalarOp(ir::Op::kMin, DType::kInt64), condition.slot, lanes);
}

}  // namespace sw::host
