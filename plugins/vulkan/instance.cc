#include "vulkan/instance.h"

#include <algorithm>
#include <utility>

#include "vulkan/fork_guard.h"

namespace sw::vulkan {
namespace {

int Rank(const PhysicalDevice& device) {
  switch (device.type()) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return 0;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return 1;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return 2;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return 4;
    default: return 3;
  }
}

}  // namespace

Instance::Instance() : api_(InstanceApi::Create()) {
  const auto handles = Enumerate<VkPhysicalDevice>(
      "vkEnumeratePhysicalDevices", [&](uint32_t* count, VkPhysicalDevice* items) {
        return api_.vkEnumeratePhysicalDevices(api_.instance, count, items);
      });
  if (handles.empty()) throw Error(SW_UNAVAILABLE, "the installed Vulkan drivers have no device");

  std::string reasons;
  for (VkPhysicalDevice handle : handles) {
    try {
      PhysicalDevice device(api_, handle);
      GuardForkedChildren(device);
      const auto place = std::ranges::upper_bound(devices_, Rank(device), {}, Rank);
      devices_.insert(place, std::move(device));
    } catch (const Error& error) {
      reasons.append(reasons.empty() ? "" : "; ").append(error.what());
    }
  }
  if (devices_.empty()) throw Error(SW_UNAVAILABLE, "no Vulkan device is usable: " + reasons);
}

}  // namespace sw::vulkan
