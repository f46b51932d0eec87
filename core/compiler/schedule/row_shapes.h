// The tiling heuristics for a team that holds a whole row, and keeps it from one reduction to the
// next: in registers on a GPU, and in the caches on the CPU.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// Machine code keeps the values of a team of up to this many lanes in registers.
inline constexpr uint32_t kHostStrip = 64;

// Takes a simplified nest. Returns nothing if the rows are strided, too long or too short, or if a
// reduction finds a position.
std::optional<Schedule> RowTeams(const LoopNest& nest, const DeviceTraits& device);

// The most work-items of a GPU's workgroup that have local memory for any reductions across teams.
int64_t MostReducingItems(const DeviceTraits& device);

}  // namespace sw
