// The loops of masked.h but for atomics, compiled once for each instruction set. They take a whole
// group with vectors and any other lane by lane, since masked vector accesses are slow or may
// fault.

#include <algorithm>
#include <array>
#include <cstring>

#include "core/compiler/targets/host/instruction_sets.h"
#include "core/compiler/targets/host/masked.h"
#include "hwy/cache_control.h"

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

// Every second, third or fourth element, as in pixels. It reads all of the elements up to the one
// of the lane after these, which are whole groups.
template <typename T>
HWY_INLINE void CopyChannel(T* out, const T* in, int64_t stride, int64_t lanes) {
  for (int64_t i = 0; i < lanes; i += hn::MaxLanes(kTag<T>)) {
    std::array<decltype(hn::Zero(kTag<T>)), 4> v;
    if (stride == 2) {
      hn::LoadInterleaved2(kTag<T>, in + (i * 2), v[0], v[1]);
    } else if (stride == 3) {
      hn::LoadInterleaved3(kTag<T>, in + (i * 3), v[0], v[1], v[2]);
    } else {
      hn::LoadInterleaved4(kTag<T>, in + (i * 4), v[0], v[1], v[2], v[3]);
    }
    hn::StoreU(v[0], kTag<T>, out + i);
  }
}

// Whether a group's indexes are consecutive, as they are along the rows of a tile.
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
  MaskWriter writer(call.out);
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    uint64_t bits = 0;
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGroupLanes; i += hn::MaxLanes(kTag<T>)) {
      bits |= hn::BitsFromMask(kTag<T>, hn::MaskFromVec(LoadLanes<T>(call, 0, lane + i))) << i;
    }
    writer.Add(lane, static_cast<uint32_t>(bits) & mask.At(lane));
  }
  writer.Finish(mask);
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

// The index of each lane's element, for MaskedLoad and MaskedStore.
struct Spacing {
  explicit Spacing(const Call& call)
      : stride(Read<int64_t>(call.in[1])),
        skip(Read<int64_t>(call.in[2], 0)),
        shift(Read<int64_t>(call.in[2], 1)) {}

  int64_t At(size_t lane) const {
    return static_cast<int64_t>((lane * stride) + ((lane >> shift) * skip));
  }

  // The hardware cannot foresee the next rows of a tile, which are short and far apart.
  template <typename T>
  void PrefetchLaterRow(const std::byte* memory, size_t lane) const {
    constexpr int64_t kFar = 256;
    constexpr size_t kRowsAhead = 8;
    if (skip < kFar) return;
    const uintptr_t address =
        reinterpret_cast<uintptr_t>(memory) + (At(lane + (kRowsAhead << shift)) * sizeof(T));
    for (size_t offset = 0; offset < kGroupLanes * sizeof(T); offset += kLineBytes) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, which is harmless
      hwy::Prefetch(reinterpret_cast<const std::byte*>(address + offset));
    }
  }

  int64_t stride;
  int64_t skip;
  int64_t shift;
};

template <typename T>
void MaskedLoad(const Call& call, const Mask& outer) {
  const Mask mask = outer;
  const Spacing spacing(call);
  const int64_t stride = spacing.stride;
  const std::byte* memory = call.in[0];
  T* out = Elements<T>(call.out, 0);
  const bool is_channel = stride >= 2 && stride <= 4 && spacing.skip == 0;
  size_t lane = mask.first;
  if (const size_t end = is_channel ? mask.EndOfWholeGroups() : lane; end > lane) {
    const size_t last = end - kGroupLanes;
    CopyChannel(out + lane, reinterpret_cast<const T*>(memory) + spacing.At(lane), stride,
                static_cast<int64_t>(last - lane));
    lane = last;
  }
  for (; lane < mask.end; lane += kGroupLanes) {
    const uint32_t bits = mask.At(lane);
    if (bits != kWholeGroup) {
      ClearGroup(out + lane);
      ForEachBit(bits, lane, [&](size_t i) { out[i] = Read<T>(memory, spacing.At(i)); });
      continue;
    }
    const std::byte* in = memory + (spacing.At(lane) * int64_t{sizeof(T)});
    if (stride == 1) {
      spacing.PrefetchLaterRow<T>(memory, lane);
      CopyGroup(out + lane, in);
    } else if (is_channel && mask.Has(lane + kGroupLanes)) {
      CopyChannel(out + lane, reinterpret_cast<const T*>(in), stride, kGroupLanes);
    } else {
      HWY_UNROLL(16)
      for (int64_t i = 0; i < int64_t{kGroupLanes}; ++i) out[lane + i] = Read<T>(in, i * stride);
    }
  }
}

template <typename T>
void MaskedStore(const Call& call, const Mask& outer) {
  const Mask mask = outer;
  const Spacing spacing(call);
  std::byte* memory = call.out;
  const std::byte* in = call.in[0];
  const size_t step = call.step[0];
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    const uint32_t bits = mask.At(lane);
    if (bits == kWholeGroup && spacing.stride == 1) {
      spacing.PrefetchLaterRow<T>(memory, lane);
      CopyGroup(Elements<T>(memory, spacing.At(lane)), in + (lane * step), step);
    } else {
      ForEachBit(bits, lane,
                 [&](size_t i) { Write(memory, spacing.At(i), Read<T>(in + (i * step))); });
    }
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

MaskedLoop LoadOfWidth(int width) {
  return VisitWidth(width, []<typename T>(T) { return &MaskedLoad<T>; });
}

MaskedLoop StoreOfWidth(int width) {
  return VisitWidth(width, []<typename T>(T) { return &MaskedStore<T>; });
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
namespace {

void KeepAll(const Call& call, const Mask& mask) {
  const size_t bytes = (mask.end + kGroupLanes - 1) / kGroupLanes * sizeof(GroupBits);
  std::memmove(call.out + (2 * sizeof(int64_t)), mask.groups, bytes);
  Write<uint64_t>(call.out, 0, mask.first);
  Write<uint64_t>(call.out, 1, mask.end);
}

}  // namespace

HWY_EXPORT(KeepWhereOfWidth);
HWY_EXPORT(BlendOfWidth);
HWY_EXPORT(LoadOfWidth);
HWY_EXPORT(StoreOfWidth);
HWY_EXPORT(GatherOfWidths);
HWY_EXPORT(ScatterOfWidths);

MaskedLoop FindKeepWhere(int width) { return HWY_DYNAMIC_DISPATCH(KeepWhereOfWidth)(width); }

void KeepBelow(const Call& call, const Mask& mask) {
  const Mask kept = {mask.first, Read<uint64_t>(call.in[0]), mask.groups};
  if (kept.end == mask.end) return KeepAll(call, mask);
  MaskWriter writer(call.out);
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    writer.Add(lane, lane < kept.end ? kept.At(lane) : 0);
  }
  writer.Finish(mask);
}

void KeepRectangle(const Call& call, const Mask& mask) {
  const auto shift = Read<uint64_t>(call.in[2]);
  const size_t end = Read<uint64_t>(call.in[0]) << shift;
  const auto columns = Read<uint64_t>(call.in[1]);
  if (end >= mask.end && columns == size_t{1} << shift) return KeepAll(call, mask);
  MaskWriter writer(call.out);
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    const size_t column = lane & ((size_t{1} << shift) - 1);
    const size_t kept =
        lane < end && column < columns ? std::min(columns - column, kGroupLanes) : 0;
    writer.Add(lane, mask.At(lane) & ((1U << kept) - 1));
  }
  writer.Finish(mask);
}

void KeepOthers(const Call& call, const Mask& mask) {
  const Mask taken = {mask.first, mask.end, call.in[0]};
  MaskWriter writer(call.out);
  for (size_t lane = mask.first; lane < mask.end; lane += kGroupLanes) {
    writer.Add(lane, mask.At(lane) & ~taken.At(lane));
  }
  writer.Finish(mask);
}

MaskedLoop FindBlend(int width) { return HWY_DYNAMIC_DISPATCH(BlendOfWidth)(width); }

MaskedLoop FindMaskedLoad(int width) { return HWY_DYNAMIC_DISPATCH(LoadOfWidth)(width); }

MaskedLoop FindMaskedStore(int width) { return HWY_DYNAMIC_DISPATCH(StoreOfWidth)(width); }

MaskedLoop FindGather(int width, int index_width) {
  return HWY_DYNAMIC_DISPATCH(GatherOfWidths)(width, index_width);
}

MaskedLoop FindScatter(int width, int index_width) {
  return HWY_DYNAMIC_DISPATCH(ScatterOfWidths)(width, index_width);
}

}  // namespace sw::host
#endif
