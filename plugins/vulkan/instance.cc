#include "vulkan/instance.h"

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
  const std::vector<VkPhysicalDevice> handles = api_.PhysicalDevices();
  if (handles.empty()) throw Error(SW_UNAVAILABLE, "the installed Vulkan drivers have no device");

  std::string reasons;
  for (VkPhysicalDevice handle : handles) {
    try {
      PhysicalDevice device(api_, handle);
      GuardForkedChildren(device);
      devices_.AddFound(std::move(device), Rank);
    } catch (const Error& error) {
      reasons.append(reasons.empty() ? "" : "; ").append(error.what());
    }
  }
  if (devices_.found().empty())
    throw Error(SW_UNAVAILABLE, "no Vulkan device is usable: " + reasons);
}

uint32_t Instance::Adopt(const sw_adoption& adoption) {
  return devices_.AddAdopted(PhysicalDevice(Adoption(adoption, api_.vkGetInstanceProcAddr)));
}

}  // namespace sw::vulkan
