// The tiling heuristics for simplified nests that reduce. The lanes go along the axis where they
// are estimated to cost least. On the CPU, for example:
//
//   sum(x, axis=1), rows of 300    a team holds each row (row_shapes.h)
//   sum(x, axis=1), rows of 3      a lane takes each row, and loops over it
//   sum(x, axis=0), 5 columns      each step takes 204 whole rows, which are contiguous
//   sum(x)                         the lanes of a team accumulate apart, and combine at the end
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// No accumulator takes more values than this in turn, which bounds rounding errors and keeps loops
// within what old software rasterisers allow.
inline constexpr int64_t kMostSteps = 128;

// Whether a nest that merge.h has joined has a schedule that beats its parts.
bool CanSchedule(LoopNest nest, const DeviceTraits& device);

Schedule ReductionTeams(const LoopNest& nest, const DeviceTraits& device);

// Cuts the steps into chunks, and chooses how a team runs through those of its own.
void ScheduleSteps(const LoopNest& nest, const DeviceTraits& device, Schedule& schedule);

}  // namespace sw
