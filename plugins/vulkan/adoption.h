// An application's own Vulkan device, from the handles that it gave.
#pragma once

#include "common/adoption.h"
#include "vulkan/features.h"

namespace sw::vulkan {

struct Adoption {
  // Throws if the handles are incomplete or contradict each other. `find` serves if the application
  // gave no vkGetInstanceProcAddr.
  Adoption(const sw_adoption& adoption, PFN_vkGetInstanceProcAddr find);

  InstanceApi api;
  VkPhysicalDevice physical_device;
  VkDevice device;
  VkQueue queue;
  uint32_t queue_family;
  uint32_t version;  // the highest that the application's instance is known to allow
  Features features;
  plugin::ApplicationLock lock;
};

}  // namespace sw::vulkan
