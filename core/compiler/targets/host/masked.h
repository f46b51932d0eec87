// The predicated loops of block programs: those that compute masks, and those that must leave
// inactive lanes and their memory alone. They take a Call whose operands start at lane 0.
#pragma once

#include <bit>

#include "core/compiler/targets/host/primitives.h"
#include "core/compiler/targets/host/scalar_math.h"

namespace sw::host {

// A mask has a bit for each lane, and loops take it a group of lanes at a time.
using GroupBits = uint16_t;
inline constexpr size_t kGroupLanes = 16;
inline constexpr uint32_t kWholeGroup = 0xFFFF;

// The lanes from `first` up to `end` whose bits are set.
struct Mask {
  size_t first;  // a multiple of kGroupLanes
  size_t end;
  const std::byte* groups;

  // The group that starts at `lane`.
  uint32_t At(size_t lane) const {
    const uint32_t bits = Read<GroupBits>(groups, static_cast<int64_t>(lane / kGroupLanes));
    return end - lane >= kGroupLanes ? bits : bits & ((1U << (end - lane)) - 1);
  }
};

using MaskedLoop = void (*)(const Call&, const Mask&);

// Makes a mask of the given lanes in which a, a bool of this width, holds. `out` receives the new
// mask's `first` and `end` as int64, both 0 if it is empty, and then its bits. The bits are valid
// over the whole range of the input mask, and may overwrite that mask's.
MaskedLoop FindKeepWhere(int width);

// ---- Loops that move elements. Loads give 0 in the other lanes, and `out` is none of the inputs.

// out[lane] = a[lane], where the other lanes of `out` may be read and written back.
MaskedLoop FindBlend(int width);
// out[lane] = a[b[lane]]. Here and in a scatter, b must not be a line.
MaskedLoop FindGather(int width, int index_width);
// out[b[lane]] = a[lane], in the order of the lanes
MaskedLoop FindScatter(int width, int index_width);
// Updates a[b[lane]] with c[lane], and leaves the old value in `out`. A compare-exchange reads its
// expected value from `out`. Unless the memory `is_shared`, only this thread may use it.
MaskedLoop FindAtomic(ir::Atomic::Kind kind, DType type, int index_width, bool is_shared);

// ---- For the loops themselves ----

template <typename T>
T LaneOf(const Call& call, size_t operand, size_t lane) {
  return Read<T>(call.in[operand] + (lane * call.step[operand]));
}

// The memory that an atomic loop updates.
template <typename T>
T* MemoryOf(const Call& call) {
  return const_cast<T*>(reinterpret_cast<const T*>(call.in[0]));
}

// Inlined by force, since it cannot otherwise inline a `visit` that is for another instruction set.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachBit(uint32_t bits, size_t first, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
}

// A private array has one row for each index, with an element for each lane. This is the length of
// a row, padded so that rows are not 4 KiB apart and do not compete for cache sets.
constexpr int64_t PrivatePitch(uint32_t lanes) {
  return static_cast<int64_t>(((lanes / kGroupLanes) + 1) * kGroupLanes);
}

}  // namespace sw::host
