// Makes a GPU's work-item take runs of neighbouring elements, which it moves as vectors of up to 16
// bytes. With single elements of 8 or 16 bits, too few bytes are in flight to saturate the memory.
//
// A run never crosses the end of an axis, and each vector lies at a multiple of its size.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// Whether runs along an axis, whose extent the caller checks, can be vectors.
bool SuitsVectors(const Access& access, size_t axis, int run, std::span<const Storage> storages);

// These mark the chosen terms that load along the axis, or all stores, if each can take vectors.
bool TryVectorLoads(LoopNest& nest, const std::vector<bool>& is_chosen, size_t axis, int run,
                    std::span<const Storage> storages);
bool TryVectorStores(LoopNest& nest, size_t axis, int run, std::span<const Storage> storages);

// Gives a large map or reduction of narrow elements runs, if it can.
void WidenToVectors(LoopNest& nest, std::span<const Storage> storages, const DeviceTraits& device,
                    Schedule& schedule);

// Cuts the last few elements off a flat map that only they keep from vectors, and returns their
// map.
std::optional<LoopNest> SplitOffTail(LoopNest& nest, const DeviceTraits& device);

}  // namespace sw
