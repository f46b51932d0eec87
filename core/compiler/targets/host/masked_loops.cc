// The loops of masked.h but for atomics, compiled once for each instruction set. They take a whole
// group with vectors and any other lane by lane, since masked vector accesses are slow or may
// fault.

#include <algorithm>

#include "core/compiler/targets/host/instruction_sets.h"
#include "core/compiler/targets/host/masked.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compiler/targets/host/masked_loops.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::host::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
constexpr hn::CappedTag<T, kGroupLanes> kTag;

// The loops copy their arguments, because the compiler must assume that a store changes those.

template <typename T>
HWY_INLINE auto LoadLanes(const Call& call, size_t operand, size_t lane) {
  return hn::LoadU(kTag<T>,
                   reinterpret_cast<const T*>(call.in[operand] + (lane * call.step[operand])));
}

template <typename T>
HWY_INLINE T* Elements(std::byte* data, int64_t index) {
  return reinterpret_cast<T*>(data) + index;
}

// `step` is as in Call.
template <typename T>
HWY_INLINE void CopyGroup(T* out, const std::byte* in, size_t step = sizeof(T)) {
  HWY_UNROLL(4)
  for (size_t i = 0; i < kGroupLanes; i += hn::MaxLanes(kTag<T>)) {
    hn::StoreU(hn::LoadU(kTag<T>, reinterpret_cast<const T*>(in + (i * step))), kTag<T>, out + i);
  }
}

template <typename T>
HWY_INLINE void ClearGroup(T* out) {
  HWY_UNROLL(4)
  for (size_t i = 0; i < kGroupLanes; i += hn::MaxLanes(kTag<T>)) {
    hn::StoreU(hn::Zero(kTag<T>), kTag<T>, out + i);
  }
}

// Whether a group's indexes are consecutive, as those of a contiguous access under a mask are.
template <typename Index>
HWY_INLINE bool IsRun(const Index* indexes) {
  using Bits = hwy::MakeUnsigned<Index>;
  const auto* bits = reinterpret_cast<const Bits*>(indexes);
  if (bits[kGroupLanes - 1] - bits[0] != kGroupLanes - 1) return false;
  const auto first = hn::Set(kTag<Bits>, bits[0]);
  auto differences = hn::Zero(kTag<Bits>);
  HWY_UNROLL(4)
  for (size_t i = 0; i < kGroupLanes; i += hn::MaxLanes(kTag<Bits>)) {
    const auto wanted = hn::Add(first, hn::Iota(kTag<Bits>, i));
    differences = hn::Or(differences, hn::Xor(wanted, hn::LoadU(kTag<Bits>, bits + i)));
  }
  return hn::AllTrue(kTag<Bits>, hn::Eq(differences, hn::Zero(kTag<Bits>)));
}

template <typename T>
void KeepWhere(const Call& original, const Mask& outer) {
  const Call call = original;
  const Mask mask = outer;
  std::byte* groups = call.out + (2 * sizeof(int64_t));
  size_t first = 0;
  size_t end = 0;
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    uint64_t bits = 0;
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGroupLanes; i += hn::MaxLanes(kTag<T>)) {
      bits |= hn::BitsFromMask(kTag<T>, hn::MaskFromVec(LoadLanes<T>(call, 0, lane + i))) << i;
    }
    bits &= mask.At(lane);
    Write(groups, static_cast<int64_t>(lane / kGroupLanes), static_cast<GroupBits>(bits));
    first = end == 0 ? lane : first;
    end = bits != 0 ? lane + kGroupLanes : end;
  }
  Write<uint64_t>(call.out, 0, end == 0 ? 0 : first);
  Write<uint64_t>(call.out, 1, std::min(end, mask.end));
}

template <typename T>
void Blend(const Call& original, const Mask& outer) {
  const Call call = original;
  const Mask mask = outer;
  T* out = Elements<T>(call.out, 0);
  size_t lane = mask.first;
  for (; lane + kGroupLanes <= mask.end; lane += kGroupLanes) {
    const uint64_t bits = mask.At(lane);
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGroupLanes; i += hn::MaxLanes(kTag<T>)) {
      const uint64_t rest = bits >> i;
      const auto chosen = hn::LoadMaskBits(kTag<T>, reinterpret_cast<const uint8_t*>(&rest));
      hn::StoreU(hn::IfThenElse(chosen, LoadLanes<T>(call, 0, lane + i),
                                hn::LoadU(kTag<T>, out + lane + i)),
                 kTag<T>, out + lane + i);
    }
  }
  if (lane < mask.end) {
    ForEachBit(mask.At(lane), lane, [&](size_t i) { out[i] = LaneOf<T>(call, 0, i); });
  }
}

// Gathers of less than a line are no faster than scalar loads.
template <typename T, typename Index>
HWY_INLINE void GatherGroup(T* out, const std::byte* memory, const Index* indexes) {
  if constexpr (sizeof(T) == sizeof(Index) && hn::MaxLanes(kTag<T>) * sizeof(T) == kLineBytes) {
    for (size_t i = 0; i < kGroupLanes; i += hn::MaxLanes(kTag<T>)) {
      hn::StoreU(hn::GatherIndex(kTag<T>, reinterpret_cast<const T*>(memory),
                                 hn::LoadU(kTag<Index>, indexes + i)),
                 kTag<T>, out + i);
    }
  } else {
    HWY_UNROLL(16)
    for (size_t i = 0; i < kGroupLanes; ++i) out[i] = Read<T>(memory, indexes[i]);
  }
}

template <typename T, typename Index>
void Gather(const Call& call, const Mask& outer) {
  const Mask mask = outer;
  const std::byte* memory = call.in[0];
  const auto* indexes = reinterpret_cast<const Index*>(call.in[1]);
  T* out = Elements<T>(call.out, 0);
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    const uint32_t bits = mask.At(lane);
    if (bits != kWholeGroup) {
      ClearGroup(out + lane);
      ForEachBit(bits, lane, [&](size_t i) { out[i] = Read<T>(memory, indexes[i]); });
    } else if (IsRun(indexes + lane)) {
      CopyGroup(out + lane, memory + (indexes[lane] * int64_t{sizeof(T)}));
    } else {
      GatherGroup(out + lane, memory, indexes + lane);
    }
  }
}

template <typename T, typename Index>
void Scatter(const Call& original, const Mask& outer) {
  const Call call = original;
  const Mask mask = outer;
  const auto* indexes = reinterpret_cast<const Index*>(call.in[1]);
  const auto store = [&](size_t i) { Write(call.out, indexes[i], LaneOf<T>(call, 0, i)); };
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    const uint32_t bits = mask.At(lane);
    if (bits != kWholeGroup) {
      ForEachBit(bits, lane, store);
    } else if (IsRun(indexes + lane)) {
      CopyGroup(Elements<T>(call.out, indexes[lane]), call.in[0] + (lane * call.step[0]),
                call.step[0]);
    } else {
      HWY_UNROLL(8)
      for (size_t i = 0; i < kGroupLanes; ++i) store(lane + i);
    }
  }
}

MaskedLoop KeepWhereOfWidth(int width) {
  return VisitWidth(width, []<typename T>(T) { return &KeepWhere<T>; });
}

MaskedLoop BlendOfWidth(int width) {
  return VisitWidth(width, []<typename T>(T) { return &Blend<T>; });
}

MaskedLoop GatherOfWidths(int width, int index_width) {
  return VisitWidth(width, [&]<typename T>(T) {
    return index_width == 4 ? &Gather<T, int32_t> : &Gather<T, int64_t>;
  });
}

MaskedLoop ScatterOfWidths(int width, int index_width) {
  return VisitWidth(width, [&]<typename T>(T) {
    return index_width == 4 ? &Scatter<T, int32_t> : &Scatter<T, int64_t>;
  });
}

}  // namespace
}  // namespace sw::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::host {

HWY_EXPORT(KeepWhereOfWidth);
HWY_EXPORT(BlendOfWidth);
HWY_EXPORT(GatherOfWidths);
HWY_EXPORT(ScatterOfWidths);

MaskedLoop FindKeepWhere(int width) { return HWY_DYNAMIC_DISPATCH(KeepWhereOfWidth)(width); }

MaskedLoop FindBlend(int width) { return HWY_DYNAMIC_DISPATCH(BlendOfWidth)(width); }

MaskedLoop FindGather(int width, int index_width) {
  return HWY_DYNAMIC_DISPATCH(GatherOfWidths)(width, index_width);
}

MaskedLoop FindScatter(int width, int index_width) {
  return HWY_DYNAMIC_DISPATCH(ScatterOfWidths)(width, index_width);
}

}  // namespace sw::host
#endif
