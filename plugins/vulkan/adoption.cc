#include "vulkan/adoption.h"

#include <algorithm>

namespace sw::vulkan {
namespace {

void Require(bool condition, const std::string& complaint) {
  if (!condition) throw Error(SW_INVALID_ARGUMENT, complaint);
}

bool HasQueue(const DeviceApi& api, VkDevice device, const VkDeviceCreateInfo& info,
              uint32_t family, VkQueue wanted) {
  for (const auto& queues : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (queues.queueFamilyIndex != family) continue;
    // vkGetDeviceQueue does not give those with flags.
    if (queues.flags != 0) return true;
    for (uint32_t i = 0; i < queues.queueCount; ++i) {
      VkQueue queue = VK_NULL_HANDLE;
      api.vkGetDeviceQueue(device, family, i, &queue);
      if (queue == wanted) return true;
    }
  }
  return false;
}

}  // namespace

Adoption::Adoption(const sw_adoption& adoption, PFN_vkGetInstanceProcAddr find)
    : lock(plugin::ApplicationLock::Of(adoption)) {
  const plugin::GivenHandles given(
      adoption, {"VkInstance", "VkPhysicalDevice", "VkDevice", "VkQueue", "queueFamilyIndex",
                 "VkDeviceCreateInfo", "vkGetInstanceProcAddr"});
  auto* instance = given.Get<VkInstance>("VkInstance");
  physical_device = given.Get<VkPhysicalDevice>("VkPhysicalDevice");
  device = given.Get<VkDevice>("VkDevice");
  queue = given.Get<VkQueue>("VkQueue");
  queue_family = given.Get<uint32_t>("queueFamilyIndex");
  const auto& info = *given.Get<const VkDeviceCreateInfo*>("VkDeviceCreateInfo");
  if (given.Has("vkGetInstanceProcAddr")) {
    find = given.Get<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  }
  Require(info.sType == VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
          "the native handle 'VkDeviceCreateInfo' does not point to one");
  version = UsesVulkan13(info) ? VK_API_VERSION_1_3 : VK_API_VERSION_1_2;
  features = Features::EnabledBy(info);

  api = InstanceApi::Load(find, instance);
  const std::vector<VkPhysicalDevice> devices = api.PhysicalDevices();
  Require(std::find(devices.begin(), devices.end(), physical_device) != devices.end(),
          "the VkPhysicalDevice is not one of the VkInstance's");
  const DeviceApi device_api = DeviceApi::Load(api, device);
  if (device_api.vkWaitSemaphores == nullptr || device_api.vkGetBufferDeviceAddress == nullptr) {
    throw Error(SW_UNSUPPORTED, "the VkInstance and the VkDevice must be of Vulkan 1.2 or later");
  }
  Require(HasQueue(device_api, device, info, queue_family, queue),
          "the VkQueue is not one of the VkDevice's in the queue family " +
              std::to_string(queue_family));
}

}  // namespace sw::vulkan
