#include "core/compiler/schedule/host_maps.h"

#include <algorithm>
#include <cstdlib>

#include "core/compiler/graph/indexes.h"

namespace sw {
namespace {

constexpr uint32_t kLanes = 1024;
constexpr int64_t kVectorLanes = 16;
constexpr int64_t kLineBytes = 64;
// So many elements repay a workgroup's index arithmetic, and fit the first-level cache.
constexpr int64_t kBlockElements = 4096;

Schedule TeamsAlong(size_t axis, uint32_t lanes) {
  return {.lane_axis = axis, .group_size = lanes, .team_size = lanes, .streams_large_arrays = true};
}

// In real elements, of which a complex one has two.
bool IsShuffled(const Access& access, size_t axis) {
  const int64_t stride = access.strides[axis] * (IsComplex(access.dtype) ? 2 : 1);
  return access.storage < 0 || (stride >= -1 && stride <= kMostShuffledStride);
}

bool InterleavesRows(const LoopNest& nest) {
  const size_t rank = nest.extents.size();
  return nest.extents.back() <= kMostShuffledStride && nest.extents[rank - 2] >= kVectorLanes &&
         std::ranges::all_of(nest.Accesses(),
                             [&](const Access* access) { return IsShuffled(*access, rank - 2); });
}

// Whether the lanes past the ends of the rows would waste more than gathers cost.
bool WastesLanes(const LoopNest& nest) {
  constexpr int64_t kCostOfGathers = 48;
  const int64_t length = nest.extents.back();
  const int64_t idle = (CeilDivide(length, kVectorLanes) * kVectorLanes) - length;
  return idle * nest.cost > length * kCostOfGathers;
}

bool StoresRowsDensely(const LoopNest& nest) {
  return std::ranges::all_of(nest.stores, [&](const Store& store) {
    return store.offset_term < 0 && RunsThroughRows(store.access, nest.extents);
  });
}

// For costly short rows. Strided lanes each bring in a cache line, which the next workgroup should
// still find there.
Schedule FullLanes(const LoopNest& nest) {
  const size_t rank = nest.extents.size();
  if (StoresRowsDensely(nest) && nest.extents[rank - 2] * nest.extents.back() >= 4 * kVectorLanes) {
    Schedule schedule = TeamsAlong(rank - 2, kLanes);
    schedule.packed_rows = std::max<int64_t>(kLanes / nest.extents.back(), 1);
    return schedule;
  }
  size_t axis = rank - 1;
  for (size_t outer = rank - 1; outer-- > 0 && nest.extents[axis] < 8 * kVectorLanes;) {
    if (nest.extents[outer] > nest.extents[axis]) axis = outer;
  }
  return TeamsAlong(axis, kLanes / 4);
}

// Widens the block until it uses whole cache lines of a load whose lanes lie far apart. Returns
// whether there are such lines.
bool CoverLines(const Access& access, const LoopNest& nest, size_t lane_axis, Dims& block) {
  const int64_t line = kLineBytes / ItemSize(access.dtype);
  const int64_t lane_stride = std::abs(access.strides[lane_axis]);
  bool covers = false;
  for (size_t axis = 0; axis < lane_axis; ++axis) {
    const int64_t stride = std::abs(access.strides[axis]);
    if (stride == 0 || stride >= std::min(line, lane_stride)) continue;
    block[axis] = std::max(block[axis], std::min(nest.extents[axis], CeilDivide(line, stride)));
    covers = true;
  }
  return covers && lane_stride >= line;
}

// The block takes the axes outside the lane axis, from the innermost out, until it is large enough.
void AddBlock(const LoopNest& nest, Schedule& schedule) {
  const size_t lane_axis = schedule.lane_axis;
  Dims& block = schedule.block;
  block.assign(lane_axis, 1);
  for (const Term& term : nest.terms) {
    if (term.kind != Term::Kind::kLoad || ElementCount(block) > kBlockElements) continue;
    if (CoverLines(term.access, nest, lane_axis, block)) {
      schedule.group_size = schedule.team_size = std::min(schedule.team_size, kLanes / 4);
    }
  }
  const int64_t row = std::min<int64_t>(nest.extents[lane_axis], schedule.team_size);
  for (size_t axis = lane_axis; axis-- > 0 && row < kLanes;) {
    const int64_t others = ElementCount(block) / block[axis] * row;
    const int64_t wanted = std::clamp(kBlockElements / others, block[axis], nest.extents[axis]);
    // Blocks of one size share the work out evenly.
    block[axis] = CeilDivide(nest.extents[axis], CeilDivide(nest.extents[axis], wanted));
    if (block[axis] < nest.extents[axis]) break;
  }
}

}  // namespace

bool IsWorthSpecializing(const LoopNest& nest) { return ElementCount(nest.extents) >= kLanes; }

Schedule HostMapTeams(const LoopNest& nest) {
  const size_t last = nest.extents.size() - 1;
  if (last == 0) return TeamsAlong(0, kLanes);
  const int64_t length = nest.extents.back();
  Schedule schedule;
  if (IsWorthSpecializing(nest) && InterleavesRows(nest)) {
    schedule = TeamsAlong(last - 1, kLanes);
    schedule.unrolled_row = static_cast<int>(length);
  } else if (IsWorthSpecializing(nest) && length < kLanes / 4 && WastesLanes(nest)) {
    return FullLanes(nest);
  } else {
    schedule = TeamsAlong(last, length <= kVectorLanes ? kVectorLanes : kLanes);
  }
  AddBlock(nest, schedule);
  return schedule;
}

}  // namespace sw
