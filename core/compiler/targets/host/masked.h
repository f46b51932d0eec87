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
  // For the first lane of a group.
  bool Has(size_t lane) const { return lane < end && (At(lane) & 1) != 0; }
  // The lane after the whole groups with which the mask starts.
  size_t EndOfWholeGroups() const {
    constexpr size_t kWordLanes = 64;
    size_t lane = first;
    while (lane + kWordLanes <= end && Read<uint64_t>(groups + (lane / 8)) == UINT64_MAX) {
      lane += kWordLanes;
    }
    while (lane < end && At(lane) == kWholeGroup) lane += kGroupLanes;
    return lane;
  }
};

using MaskedLoop = void (*)(const Call&, const Mask&);

// ---- Loops that make a mask of some of the given lanes ----
//
// `out` receives the new mask's `first` and `end` as int64, both 0 if it is empty, and then its
// bits. The bits are valid over the whole range of the input mask, and may overwrite that mask's.

// The lanes where a, a bool of this width, holds.
MaskedLoop FindKeepWhere(int width);
// The lanes below the int64 at a, which is at most their end.
void KeepBelow(const Call& call, const Mask& mask);
// The first b lanes in each of the first a rows of 2^c lanes, all int64. Rows are whole groups.
void KeepRectangle(const Call& call, const Mask& mask);
// The lanes that are not in the groups at a.
void KeepOthers(const Call& call, const Mask& mask);

// ---- Loops that move elements. Loads give 0 in the other lanes, and `out` is none of the inputs.

// out[lane] = a[lane], where the other lanes of `out` may be read and written back.
MaskedLoop FindBlend(int width);
// out[lane] = a[lane * b + (lane >> c[1]) * c[0]], with b and c of int64. Unless c[0] is 0, 2^c[1]
// lanes are whole groups.
MaskedLoop FindMaskedLoad(int width);
// out[lane * b + (lane >> c[1]) * c[0]] = a[lane]
MaskedLoop FindMaskedStore(int width);
// out[lane] = a[b[lane]]
MaskedLoop FindGather(int width, int index_width);
// out[b[lane]] = a[lane], in the order of the lanes
MaskedLoop FindScatter(int width, int index_width);
// Updates a[b[lane]] with c[lane], and leaves the old value in `out`. A compare-exchange reads its
// expected value from `out`. Unless the memory `is_shared`, only this thread may use it.
MaskedLoop FindAtomic(ir::Atomic::Kind kind, DType type, int index_width, bool is_shared);
// The same for an integer add, with no `out`.
MaskedLoop FindCounter(int width, int index_width, bool is_shared);

// ---- For the loops themselves ----

template <typename T>
T LaneOf(const Call& call, size_t operand, size_t lane) {
  return Read<T>(call.in[operand] + (lane * call.step[operand]));
}

// Inlined by force, since it cannot otherwise inline a `visit` that is for another instruction set.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachBit(uint32_t bits, size_t first, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
}

// Collects the groups of a new mask and finds its range.
class MaskWriter {
 public:
  explicit MaskWriter(std::byte* out) : out_(out) {}

  void Add(size_t lane, uint32_t bits) {
    Write(out_ + (2 * sizeof(int64_t)), static_cast<int64_t>(lane / kGroupLanes),
          static_cast<GroupBits>(bits));
    first_ = end_ == 0 ? lane : first_;
    end_ = bits != 0 ? lane + kGroupLanes : end_;
  }

  void Finish(const Mask& outer) const {
    Write<uint64_t>(out_, 0, end_ == 0 ? 0 : first_);
    Write<uint64_t>(out_, 1, end_ < outer.end ? end_ : outer.end);
  }

 private:
  std::byte* out_;
  size_t first_ = 0;
  size_t end_ = 0;
};

}  // namespace sw::host
