#include "core/compiler/targets/host/access.h"

#include "core/compiler/targets/host/arithmetic.h"

namespace sw::host {
namespace {

using ir::Op;

Place MemoryAt(const Access& access, Slot index = kZeroSlot) {
  return {Place::Kind::kMemory, static_cast<uint8_t>(ItemSize(access.type)), access.memory, index};
}

// One element of every lane's private array. All of them exist, whichever lanes are active.
Place PrivateRow(Writer& writer, const Access& access) {
  const Slot pitch = writer.Constant(PrivatePitch(writer.lane_count()));
  return MemoryAt(access, writer.Mul(ToScalar(writer, access.index), pitch));
}

bool IsStrided(const Access& access) { return !access.is_private && access.index.is_affine(); }

// The result is in a register even if it is uniform, as gathers and scatters require.
Place Indexes(Writer& writer, const Access& access) {
  const int width = ItemSize(access.index_type);
  if (IsStrided(access)) {
    return writer.Ramp(ToScalar(writer, access.index), access.index.stride, width);
  }
  const Place indexes = ToLanes(writer, access.index, width);
  if (!access.is_private) return indexes;
  constexpr DType kType = DType::kInt32;
  const Place rows = WriteConversion(writer, indexes, access.index_type, kType);
  const Place pitch = writer.Splat(writer.Constant(PrivatePitch(writer.lane_count())), rows.width);
  return WriteOp(writer, Op::kAdd, kType,
                 {WriteOp(writer, Op::kMul, kType, {rows, pitch}),
                  writer.Ramp(kZeroSlot, writer.Constant(1), rows.width)});
}

Value LoadPrefix(Writer& writer, const Access& access) {
  const int width = ItemSize(access.type);
  const bool partial = access.condition.exists();
  const Place out =
      writer.NewRegister(width, partial ? Place::Kind::kVariable : Place::Kind::kRegister);
  const Place memory = MemoryAt(access, ToScalar(writer, access.index));
  const Lanes lanes = Where(writer, access.condition);
  if (access.index.stride == writer.Constant(1)) {
    writer.Copy(out, memory, lanes);
  } else {
    writer.AddPass(FindStridedLoad(width), out, {memory, writer.Splat(access.index.stride, 8)},
                   lanes);
  }
  if (!partial) return Value::InLanes(out);
  writer.Copy(out, writer.Splat(kZeroSlot, width), {writer.active().end, lanes.end});
  return CopyOf(writer, out);
}

Value LoadMasked(Writer& writer, const Access& access) {
  const int width = ItemSize(access.type);
  // The range stays as it is, so that the lanes which fail the condition are cleared.
  Lanes lanes = writer.active();
  if (access.condition.exists()) lanes.groups = MaskWhere(writer, access.condition).groups;
  const Place out = writer.NewRegister(width);
  const Place indexes = Indexes(writer, access);
  writer.AddMasked(FindGather(width, indexes.width), out, {MemoryAt(access), indexes}, lanes);
  return Value::InLanes(out);
}

void StoreStrided(Writer& writer, const Access& access, const Place& value, const Lanes& lanes) {
  const Place memory = MemoryAt(access, ToScalar(writer, access.index));
  const Slot stride = access.index.stride;
  if (stride == writer.Constant(1)) {
    writer.Copy(memory, value, lanes);
  } else {
    writer.AddPass(FindStridedStore(memory.width), memory, {value, writer.Splat(stride, 8)}, lanes);
  }
}

}  // namespace

Value WriteLoad(Writer& writer, const Access& access) {
  const Value& condition = access.condition;
  if (access.index.is_uniform()) {
    if (access.is_private) return CopyOf(writer, PrivateRow(writer, access));
    // Blocks that no lane enters are skipped, so some lane wants this element.
    if (!condition.exists() || condition.is_uniform()) {
      const Slot wanted = condition.exists() ? ToScalar(writer, condition) : writer.Constant(-1);
      return Value::Scalar(writer.Load(ItemSize(access.type), access.memory,
                                       ToScalar(writer, access.index), wanted));
    }
  }
  const bool is_prefix = !writer.active().is_masked() && condition.is_prefix();
  return IsStrided(access) && is_prefix ? LoadPrefix(writer, access) : LoadMasked(writer, access);
}

void WriteStore(Writer& writer, const Access& access, const Value& value) {
  const int width = ItemSize(access.type);
  const Place source = ToLanes(writer, value, width);
  const Lanes lanes = Where(writer, access.condition);
  if (IsStrided(access) && !lanes.is_masked()) {
    StoreStrided(writer, access, source, lanes);
  } else if (access.is_private && access.index.is_uniform()) {
    writer.Blend(PrivateRow(writer, access), source);
  } else {
    const Place indexes = Indexes(writer, access);
    writer.AddMasked(FindScatter(width, indexes.width), MemoryAt(access), {source, indexes}, lanes);
  }
}

Value WriteAtomic(Writer& writer, const Access& access, ir::Atomic atomic, const Value& value,
                  const Value& expected) {
  const int width = ItemSize(access.type);
  const Place indexes = Indexes(writer, access);
  const Place source = ToLanes(writer, value, width);
  const Place old =
      expected.exists() ? NewVariable(writer, expected, width) : writer.NewRegister(width);
  const MaskedLoop loop = FindAtomic(atomic.kind, access.type, indexes.width, !atomic.is_local);
  writer.AddMasked(loop, old, {MemoryAt(access), indexes, source}, writer.active(),
                   Node::Role::kAtomic);
  return expected.exists() ? CopyOf(writer, old) : Value::InLanes(old);
}

}  // namespace sw::host
