#include "core/language/lowering/shadow.h"

namespace sw::language {
namespace {

using Access = Shadow::Access;
using Kind = ir::Atomic::Kind;

constexpr uint64_t kLaneBits = Shadow::kFieldMask << Shadow::kLaneShift;

ir::Value Word(Context& context, uint64_t bits) {
  return context.builder().Constant(DType::kUint64, bits);
}

ir::Value Place(Context& context, int64_t index) {
  return context.builder().Constant(DType::kInt64, index);
}

ir::Value Update(Context& context, Kind kind, int binding, ir::Value index, ir::Value value,
                 ir::Value expected = {}) {
  return context.builder().AtomicUpdate({kind, false, static_cast<uint32_t>(binding)}, index, value,
                                        expected);
}

// Returns the value's bits, or a hash of them if it is complex.
ir::Value Fingerprint(Context& context, ir::Value value) {
  if (IsComplex(value.type())) {
    return (Fingerprint(context, value.real()) * Word(context, 0x9E37'79B9'7F4A'7C15)) ^
           Fingerprint(context, value.imaginary());
  }
  if (IsFloat(value.type())) value = Bitcast(value, UnsignedOfBits(Bits(value.type())));
  return ir::Convert(value, DType::kUint64);
}

}  // namespace

Shadow::Shadow(Graph& graph, std::span<const Operand> arguments, const Facts& facts) {
  constexpr int kWidestAlignment = 8;
  int aliased_cell_bytes = kWidestAlignment;
  for (const auto& [position, is_written] : facts.is_written) {
    if (!is_written) continue;
    const auto& tensor = std::get<Tensor>(arguments[position]);
    const Storage& storage = graph.storages()[tensor.storage];
    const int size = ItemSize(tensor.dtype);
    auto region = std::ranges::find(regions_, tensor.storage, &Region::storage);
    if (region == regions_.end()) {
      const bool is_aliased = graph.IsAliased(tensor.storage);
      region = regions_.insert(region, {tensor.storage, storage.bytes, size, is_aliased});
    }
    region->cell_bytes = std::min(region->cell_bytes, size);
    if (region->is_aliased) {
      aliased_cell_bytes = std::min(aliased_cell_bytes, storage.is_aligned ? size : 1);
    }
  }
  for (Region& region : regions_) {
    if (region.is_aliased) region.cell_bytes = aliased_cell_bytes;
  }
  for (int& plane : planes_) plane = graph.Temporary(DType::kUint64, {}).storage;
}

void Shadow::Begin(Context& context) {
  sites_.clear();
  local_cells_ = 0;
  ir::Builder& builder = context.builder();
  first_tick_ = builder.Load(DType::kUint64, Binding(context, kState), Place(context, kFirstTick));
  tick_ = builder.Variable(first_tick_);
}

void Shadow::Tick(Context& context) const {
  ir::Builder& builder = context.builder();
  const ir::Value next = builder.Get(tick_) + Word(context, 1);
  builder.Set(tick_, next);
  builder.Store(Binding(context, kState), Place(context, kLastTick), next);
}

void Shadow::Note(Context& context, Access access, const Array& element, ir::Value allowed,
                  ir::Value value) {
  const bool is_argument = element.space == Array::Space::kArgument;
  if (is_argument && !context.facts.is_written[element.id]) return;
  context.Where(allowed, [&] {
    const Visit visit{access, !is_argument, Stamp(context, access, element), value};
    const ir::Value offset = ir::Convert(element.offset, DType::kInt64);
    if (element.written_flags >= 0) CheckWritten(context, visit, element);
    if (element.space == Array::Space::kLocal) {
      CheckCell(context, visit, offset + Place(context, element.first_cell));
    }
    const auto region = std::ranges::find(regions_, element.storage, &Region::storage);
    if (!is_argument || region == regions_.end()) return;
    const int cells = ItemSize(element.dtype) / region->cell_bytes;
    const ir::Value first =
        context.builder().Load(DType::kInt64, Binding(context, kState),
                               Place(context, kFirstCells + (region - regions_.begin())));
    for (int i = 0; i < cells; ++i) {
      CheckCell(context, visit, first + (offset * Place(context, cells)) + Place(context, i));
    }
  });
}

ir::Value Shadow::Stamp(Context& context, Access access, const Array& element) {
  ir::Builder& builder = context.builder();
  const ir::Value site = Word(context, sites_.size());
  sites_.push_back({context.at, element.name, access});
  const ir::Value lane = ir::Convert(builder.LocalId(DType::kInt32), DType::kUint64);
  return (builder.Get(tick_) << Word(context, kTickShift)) | (lane << Word(context, kLaneShift)) |
         site;
}

void Shadow::CheckWritten(Context& context, const Visit& visit, const Array& element) const {
  ir::Builder& builder = context.builder();
  if (visit.access == Access::kWrite) {
    return builder.LocalStore(element.written_flags, element.offset,
                              builder.Constant(DType::kUint8, 1));
  }
  const ir::Value flag = builder.LocalLoad(element.written_flags, element.offset);
  Report(context, flag == flag.Like(0), visit.stamp, Word(context, 0));
}

// A later stamp of the same workgroup replaces an earlier one. A stamp of an earlier workgroup
// stays, since it races with all that follow; in local memory, though, it is only stale.
void Shadow::CheckCell(Context& context, const Visit& visit, ir::Value cell) const {
  const ir::Value zero = Word(context, 0);
  const auto tick_of = [&](ir::Value stamp) { return stamp >> Word(context, kTickShift); };
  const auto is_of_other_group = [&](ir::Value stamp) {
    return visit.is_local ? context.Bool(false) : (stamp != zero) & (tick_of(stamp) < first_tick_);
  };
  ir::Value rival = zero;
  ir::Value rival_writer = zero;  // of a write
  for (int plane = kFirstStamps; plane < kPlaneCount; ++plane) {
    const auto access = static_cast<Access>((plane - kFirstStamps) / 2);
    const ir::Value flip = Word(context, (plane - kFirstStamps) % 2 == 0 ? 0 : kLaneBits);
    const int binding = Binding(context, plane);
    ir::Value held = context.builder().Load(DType::kUint64, binding, cell);
    if (access == visit.access) {
      // Lanes take turns at an atomic, so each sees those before it.
      held = Update(context, Kind::kMax, binding, cell,
                    Select(is_of_other_group(held), zero, visit.stamp ^ flip));
      if (access != Access::kWrite) continue;
    }
    const ir::Value other = held ^ flip;
    const ir::Value is_other_lane = ((other ^ visit.stamp) & Word(context, kLaneBits)) != zero;
    const ir::Value is_unordered =
        is_of_other_group(held) | ((tick_of(other) == tick_of(visit.stamp)) & is_other_lane);
    if (access != visit.access) {
      rival = Select(is_unordered, other, rival);
    } else {
      rival_writer = Select(is_unordered, other, rival_writer);
    }
  }
  if (visit.access == Access::kWrite) {
    // Two writes of the same value do not count as a race, since their order does not matter.
    const ir::Value bits = Fingerprint(context, visit.value);
    const ir::Value last = Update(context, Kind::kExchange, Binding(context, kValues), cell, bits);
    rival = Select((last != bits) & (rival_writer != zero), rival_writer, rival);
  }
  Report(context, rival != zero, visit.stamp, rival);
}

void Shadow::Report(Context& context, ir::Value is_bad, ir::Value stamp, ir::Value rival) const {
  const int state = Binding(context, kState);
  context.builder().If(is_bad, [&] {
    const ir::Value zero = Word(context, 0);
    const ir::Value earlier =
        Update(context, Kind::kCompareExchange, state, Place(context, kFound), stamp, zero);
    context.builder().Store(state, Place(context, kRival), rival, earlier == zero);
  });
}

}  // namespace sw::language
