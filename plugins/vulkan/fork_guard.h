// Keeps a forked child's exit from ruining its parent's GPU.
//
// NVIDIA's exit handlers tear down state that the two processes share: the child may crash in them,
// and the parent's work then never ends. So such a child leaves, with the status that it asked for
// and its streams flushed, as soon as exit has run the handlers that are younger than the driver's.
#pragma once

#include "vulkan/physical_device.h"

namespace sw::vulkan {

// Call it after each step that may have made the vendor's library register an exit handler.
void GuardForkedChildren(const PhysicalDevice& device);

}  // namespace sw::vulkan
