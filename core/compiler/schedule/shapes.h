// The tiling heuristics, which choose the lane axis, the sizes of teams and workgroups, and the
// unroll factor for a simplified nest. ScheduleNest derives the rest of the schedule from those.
//
//   softmax(x)      RowTeams       a team holds each row
//   x + y.T         SquareTiles    a workgroup transposes a tile of y in local memory
//   x + y, sum(x)   LinearTeams    teams lie along one axis
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// No accumulator takes more values than this in turn, which bounds rounding errors and keeps loops
// within what old software rasterisers allow.
inline constexpr int64_t kMostSteps = 128;

// Schedules a nest of rows. Returns nothing if the rows are strided, too long or too short.
std::optional<Schedule> RowTeams(const LoopNest& nest, const DeviceTraits& device);
// Whether a nest of rows that has a schedule on the CPU is expected to beat its parts there.
bool HostRowsPay(const LoopNest& nest);
// Schedules a map that has a load which is contiguous along another axis than its stores. Returns
// nothing for any other nest, or if the tiles would not fit or pay.
std::optional<Schedule> SquareTiles(const LoopNest& nest, const DeviceTraits& device);
// Schedules any map or reduction.
Schedule LinearTeams(const LoopNest& nest, const DeviceTraits& device);

// Whether each step of a reduction makes many loads. Such a nest keeps a GPU busy without
// unrolling, and with fewer work-items.
bool HasLongSteps(const LoopNest& nest);

}  // namespace sw
