// What SPIR-V may use on a device, as the answers to the keys spirv_features and matrix_tiles.
#pragma once

#include <string>

#include "vulkan/features.h"

namespace sw::vulkan {

std::string SpirvFeatures(const Features& features, VkSubgroupFeatureFlags subgroup_operations,
                          bool float_controls);

std::string MatrixTiles(const InstanceApi& api, VkPhysicalDevice device, const Features& features);

}  // namespace sw::vulkan
