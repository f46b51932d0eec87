// The Khronos validation layer, for the setting "validate". Its errors become findings.
#pragma once

#include "vulkan/api.h"

namespace sw::vulkan {

// Makes the instance that `info` describes, with the layer and its synchronisation checks added.
// Null if the layer is not installed, or does not load.
VkInstance CreateValidatedInstance(PFN_vkGetInstanceProcAddr find, VkInstanceCreateInfo info);

}  // namespace sw::vulkan
