// The tiling heuristics, which choose the lane axis, the sizes of teams and workgroups, and the
// unroll factor for a simplified map. ScheduleNest derives the rest of the schedule from those.
//
//   x + y.T         SquareTiles    a workgroup transposes a tile of y in local memory
//   x + y           LinearTeams    teams lie along one axis
//
// reduction_shapes.h has those of the other nests.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// Schedules a map that has a load which is contiguous along another axis than its stores. Returns
// nothing for any other nest, or if the tiles would not fit or pay.
std::optional<Schedule> SquareTiles(const LoopNest& nest, const DeviceTraits& device);
// Schedules any map.
Schedule LinearTeams(const LoopNest& nest, const DeviceTraits& device);

// The rest is shared with the schedules of reductions.

// The first power of two that holds `count`, within these limits.
uint32_t PowerOfTwoFor(int64_t count, uint32_t least, uint32_t most);
uint32_t GpuGroupSize(const DeviceTraits& device, int64_t wanted = 256);
// Several loads in flight for each work-item are what saturate a GPU's memory system.
int GpuUnroll(const LoopNest& nest);
Schedule GpuTeamsAlong(size_t axis, int unroll, const LoopNest& nest, const DeviceTraits& device);

}  // namespace sw
