#include "core/compiler/schedule/shapes.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/compiler/graph/indexes.h"
#include "core/compiler/schedule/host_maps.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// Unrolling a costlier body four times would take a GPU's compiler too long.
constexpr int kCostliestToUnroll = 400;

// The axis other than the last along which a load is contiguous, if it is long enough.
std::optional<size_t> CrossAxisOf(const Term& term, const Dims& extents, int64_t shortest) {
  const Dims& strides = term.access.strides;
  if (term.kind != Term::Kind::kLoad || std::abs(strides.back()) < shortest) return std::nullopt;
  for (size_t axis = 0; axis + 1 < strides.size(); ++axis) {
    if (std::abs(strides[axis]) == 1 && extents[axis] >= shortest) return axis;
  }
  return std::nullopt;
}

// Larger squares make longer runs of memory, but give a work-item sixteen elements instead of four.
int64_t GpuSquareSize(const LoopNest& nest, size_t cross_axis) {
  const bool is_large = std::min(nest.extents.back(), nest.extents[cross_axis]) >= 512;
  return is_large && nest.cost <= kCostliestToUnroll / 16 ? 64 : 32;
}

}  // namespace

uint32_t PowerOfTwoFor(int64_t count, uint32_t least, uint32_t most) {
  return std::max(std::bit_ceil(static_cast<uint32_t>(std::min<int64_t>(count, most))), least);
}

uint32_t GpuGroupSize(const DeviceTraits& device, int64_t wanted) {
  return std::bit_floor(static_cast<uint32_t>(std::min(wanted, device.workgroup_budget)));
}

int GpuUnroll(const LoopNest& nest) {
  return nest.cost <= kCostliestToUnroll && !HasLongInnerLoops(nest) ? 4 : 1;
}

Schedule GpuTeamsAlong(size_t axis, int unroll, const LoopNest& nest, const DeviceTraits& device) {
  const uint32_t group_size = GpuGroupSize(device);
  Schedule schedule{
      .lane_axis = axis, .group_size = group_size, .team_size = group_size, .unroll = unroll};
  const int64_t lanes = CeilDivide(nest.extents[axis], unroll);
  if (nest.IsReduced(axis)) {
    // Each team size compiles a separate kernel, so only a few are used. Teams that are too few to
    // fill the device are better wide, with idle lanes, than narrow, with many steps.
    constexpr int64_t kFewTeams = 2048;
    const bool are_few = ElementCount(nest.extents) / nest.extents[axis] < kFewTeams;
    if (lanes < (are_few ? group_size / 4 : group_size))
      schedule.team_size = std::min(lanes < 8 ? 1U : 16U, group_size);
  } else if (nest.extents.size() > 1) {
    schedule.team_size = PowerOfTwoFor(lanes, 1, group_size);
    schedule.has_variable_teams = true;
  }
  return schedule;
}

Schedule LinearTeams(const LoopNest& nest, const DeviceTraits& device) {
  if (device.is_host()) return HostMapTeams(nest);
  return GpuTeamsAlong(nest.extents.size() - 1, GpuUnroll(nest), nest, device);
}

std::optional<Schedule> SquareTiles(const LoopNest& nest, const DeviceTraits& device) {
  const bool on_host = device.is_host();
  const int64_t shortest = on_host ? 32 : 16;
  if (nest.stores[0].offset_term >= 0 || nest.extents.back() < shortest ||
      (on_host ? !device.Supports(DType::kUint64) : nest.cost > kCostliestToUnroll)) {
    return std::nullopt;
  }
  Schedule schedule{.lane_axis = nest.extents.size() - 1, .streams_large_arrays = on_host};
  int64_t element_bytes = 0;
  for (int t = 0; t < std::ssize(nest.terms); ++t) {
    const std::optional<size_t> axis = CrossAxisOf(nest.terms[t], nest.extents, shortest);
    if (!axis || axis != schedule.cross_axis.value_or(*axis)) continue;
    schedule.cross_axis = axis;
    schedule.crosswise_terms.push_back(t);
    element_bytes += ItemSize(nest.terms[t].dtype);
  }
  if (!schedule.cross_axis) return std::nullopt;

  // The CPU keeps its tiles in the second-level cache. Padding spreads a column over that cache's
  // sets, and over a GPU's banks.
  const int64_t room = on_host ? 300 << 10 : device.max_local_memory_bytes;
  const int64_t padding = on_host ? 8 : 1;
  const auto fits = [&](int64_t size) { return size * (size + padding) * element_bytes <= room; };
  int64_t size = on_host ? 256 : GpuSquareSize(nest, *schedule.cross_axis);
  while (size > shortest && !fits(size)) size /= 2;
  schedule.square_size = size;
  schedule.square_pitch = size + padding;
  schedule.group_size = schedule.team_size = on_host ? size : GpuGroupSize(device);
  if (!fits(size) || schedule.group_size < size) return std::nullopt;
  return schedule;
}

}  // namespace sw
