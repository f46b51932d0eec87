#include "core/compiler/targets/host/access.h"

#include <algorithm>
#include <bit>

#include "core/compiler/targets/host/arithmetic.h"
#include "core/compiler/targets/host/spans.h"
#include "core/compiler/targets/host/tiles.h"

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

Place Indexes(Writer& writer, const Access& access) {
  const Place indexes = ToLanes(writer, access.index, ItemSize(access.index_type));
  if (!access.is_private) return indexes;
  constexpr DType kType = DType::kInt32;
  const Place rows = WriteConversion(writer, indexes, access.index_type, kType);
  const Place pitch = writer.Splat(writer.Constant(PrivatePitch(writer.lane_count())), rows.width);
  return WriteOp(writer, Op::kAdd, kType,
                 {WriteOp(writer, Op::kMul, kType, {rows, pitch}),
                  writer.Ramp(kZeroSlot, writer.Constant(1), rows.width)});
}

bool IsStrided(const Access& access) { return !access.is_private && access.index.is_affine(); }

// Whether a masked loop can compute the indexes itself, so that no gather or scatter is needed.
bool IsRegular(const Access& access) {
  return IsStrided(access) || (!access.is_private && access.index.tiled.shift != 0);
}

// The operands of such a loop.
struct Regular {
  Place memory;
  Place stride;
  Place rows;
};

Regular AsRegular(Writer& writer, const Access& access) {
  const auto [shift, base, stride, skip] = AsTiled(writer, access.index);
  return {MemoryAt(access, base), SlotsAt(stride), SlotsAt(writer.Pair(skip, shift))};
}

// The rows of a table for LoadRemembered, which is to stay within the second-level cache.
int64_t RememberedRows(const Writer& writer, DType type) {
  constexpr int64_t kTableBytes = 160 << 10;
  const int64_t rows = kTableBytes / (PrivatePitch(writer.lane_count()) * ItemSize(type));
  return std::min<int64_t>(static_cast<int64_t>(std::bit_floor<uint64_t>(rows)), 256);
}

// A memoised strided load. When each work-item walks its own row of a matrix repeatedly, every lane
// reads a different cache line. So the load caches its results in a table, keyed by the index of
// its first lane.
Value LoadRemembered(Writer& writer, const Access& access) {
  const int width = ItemSize(access.type);
  const int64_t rows = RememberedRows(writer, access.type);
  const int64_t pitch = PrivatePitch(writer.lane_count());
  const Slot first = access.index.slot;
  const Lanes lanes = Where(writer, access.condition);
  const auto apply = [&](Op op, Slot a, Slot b) {
    return writer.Apply(FindScalarOp(op, DType::kInt64), a, b);
  };
  const Slot row = apply(Op::kAnd, first, writer.Constant(rows - 1));
  const Slot key = writer.MulAdd(first, writer.Constant(pitch + 1), lanes.end);
  Place tag = writer.NewTable(sizeof(int64_t), rows);
  writer.FillOnce(tag, writer.Constant(-1), rows);  // is no key
  tag.index = row;
  Place entry = writer.NewTable(width, rows * pitch);
  entry.index = writer.Mul(row, writer.Constant(pitch));

  const uint32_t found = writer.NewLabel();
  const Slot stored = writer.Load(tag.width, tag.id, row, writer.Constant(-1));
  writer.JumpUnless(writer.MulAdd(stored, writer.Constant(-1), key), found);
  writer.AddPass(FindStridedLoad(width), entry,
                 {MemoryAt(access, first), writer.Splat(access.index.stride, 8)}, lanes);
  writer.Copy(entry, writer.Splat(kZeroSlot, width), {writer.all_lanes(), lanes.end});
  writer.Copy(tag, writer.Splat(key, tag.width), {writer.Constant(1)});
  writer.Bind(found);
  return CopyOf(writer, entry);
}

bool IsWorthRemembering(Writer& writer, const Access& access) {
  const Slot stride = access.index.stride;
  return access.repeats && stride != kZeroSlot && stride != writer.Constant(1) &&
         writer.LevelOf(stride) == 0 && RememberedRows(writer, access.type) >= 8 &&
         writer.HasRoomForTables();
}

Value LoadPrefix(Writer& writer, const Access& access) {
  const int width = ItemSize(access.type);
  if (IsWorthRemembering(writer, access)) return LoadRemembered(writer, access);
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
  if (IsRegular(access)) {
    const auto [memory, stride, rows] = AsRegular(writer, access);
    writer.AddMasked(FindMaskedLoad(width), out, {memory, stride, rows}, lanes);
  } else {
    const Place indexes = Indexes(writer, access);
    writer.AddMasked(FindGather(width, indexes.width), out, {MemoryAt(access), indexes}, lanes);
  }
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
  if (condition.span && !writer.active().is_masked() && IsStrided(access) &&
      access.index.stride == writer.Constant(1)) {
    const Place zero = writer.Splat(kZeroSlot, ItemSize(access.type));
    return Splice(writer, *condition.span, MemoryAt(access, ToScalar(writer, access.index)), zero);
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
  } else if (IsRegular(access)) {
    const auto [memory, stride, rows] = AsRegular(writer, access);
    writer.AddMasked(FindMaskedStore(width), memory, {source, stride, rows}, lanes);
  } else if (access.index.is_uniform()) {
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

void WriteCount(Writer& writer, const Access& access, bool is_shared, const Value& value) {
  const int width = ItemSize(access.type);
  const Place indexes = Indexes(writer, access);
  writer.AddMasked(FindCounter(width, indexes.width, is_shared), {},
                   {MemoryAt(access), indexes, ToLanes(writer, value, width)}, writer.active(),
                   Node::Role::kAtomic);
}

}  // namespace sw::host
