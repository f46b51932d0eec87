// Hands the core's commands to a driver, in the form of the plugin interface.
#pragma once

#include <span>

#include "core/device/command.h"

namespace sw {

// Submits the commands as one batch, with a barrier wherever one depends on another. `flags` go to
// every command, and must be 0 if one is a replay.
void SubmitBatch(Device& device, sw_driver_queue* queue, std::span<const Command> commands,
                 uint64_t value, uint32_t flags = 0);

void SubmitNative(Device& device, sw_driver_queue* queue, const NativePoint& point, uint64_t value);

}  // namespace sw
