// The ways in which work-items can lie over a simplified nest. Each sets only that much of a
// schedule.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// No accumulator takes more values than this in turn, which bounds rounding errors and keeps loops
// within what old software rasterisers allow.
inline constexpr int64_t kMostSteps = 128;

// For a nest of rows; nothing if they are too long or too short.
std::optional<Schedule> RowTeams(const LoopNest& nest, const DeviceTraits& device);
// For a map; nothing unless a load runs across the order of its stores.
std::optional<Schedule> SquareTiles(const LoopNest& nest, const DeviceTraits& device);
// For any other nest.
Schedule LinearTeams(const LoopNest& nest, const DeviceTraits& device);

// Costlier steps keep a GPU busy with one element for each work-item, and with fewer of those.
bool HasLongSteps(const LoopNest& nest);

}  // namespace sw
