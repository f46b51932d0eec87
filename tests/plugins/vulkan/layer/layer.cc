// The layer's place in the loader's chains. All instances and devices are taken to be lavapipe's.

#include "tests/plugins/vulkan/layer/layer.h"

#include <vulkan/vk_layer.h>

#include <atomic>
#include <cstdlib>

VulkanLayerCounts vulkan_layer;

namespace sw::test_layer {
namespace {

std::atomic<PFN_vkGetInstanceProcAddr> next_of_instance;
std::atomic<PFN_vkGetDeviceProcAddr> next_of_device;
std::atomic<VkInstance> latest_instance;
std::atomic<VkDevice> first_device;

// Takes this layer's link from the loader's struct in a chain.
template <typename Info>
auto* TakeLink(const void* chain, VkStructureType type) {
  auto* info = FindStruct<Info>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO) info = FindStruct<Info>(info->pNext, type);
  auto* link = info->u.pLayerInfo;
  info->u.pLayerInfo = link->pNext;
  return link;
}

VkResult CreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                        VkInstance* out) {
  next_of_instance = TakeLink<VkLayerInstanceCreateInfo>(
                         info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                         ->pfnNextGetInstanceProcAddr;
  const VkResult result = SW_NEXT(vkCreateInstance)(info, allocator, out);
  if (result == VK_SUCCESS) latest_instance = *out;
  return result;
}

VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                      const VkAllocationCallbacks* allocator, VkDevice* out) {
  next_of_device =
      TakeLink<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
          ->pfnNextGetDeviceProcAddr;
  const VkResult result = SW_NEXT(vkCreateDevice)(physical, info, allocator, out);
  // The first device outlives those that a test makes and destroys.
  if (result == VK_SUCCESS && first_device == nullptr) first_device = *out;
  return result;
}

PFN_vkVoidFunction FindOwn(std::string_view name);

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction own = FindOwn(name);
  return own != nullptr ? own : next_of_instance.load()(instance, name);
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  const PFN_vkVoidFunction next = next_of_device.load()(device, name);
  const PFN_vkVoidFunction own = FindOwn(name);
  return own != nullptr && next != nullptr ? own : next;
}

PFN_vkVoidFunction FindOwn(std::string_view name) {
  SW_INTERCEPT(CreateInstance);
  SW_INTERCEPT(CreateDevice);
  SW_INTERCEPT(GetInstanceProcAddr);
  SW_INTERCEPT(GetDeviceProcAddr);
  const PFN_vkVoidFunction function = FindVendorFunction(name);
  return function != nullptr ? function : FindQueueFunction(name);
}

}  // namespace

bool Pretends(std::string_view word) {
  const char* words = std::getenv("STRIDEWISE_TEST_VULKAN");
  return words != nullptr && std::string_view(words).find(word) != std::string_view::npos;
}

PFN_vkVoidFunction Next(const char* name) {
  const std::string_view text = name;
  if (text == "vkCreateInstance") return next_of_instance.load()(VK_NULL_HANDLE, name);
  if (text == "vkCreateDevice" || text.starts_with("vkGetPhysicalDevice")) {
    return next_of_instance.load()(latest_instance, name);
  }
  return next_of_device.load()(first_device, name);
}

std::mutex& Mutex() {
  static auto* const mutex = new std::mutex();
  return *mutex;
}

}  // namespace sw::test_layer

// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* agreed) {
  agreed->loaderLayerInterfaceVersion = 2;
  agreed->pfnGetInstanceProcAddr = sw::test_layer::GetInstanceProcAddr;
  agreed->pfnGetDeviceProcAddr = sw::test_layer::GetDeviceProcAddr;
  agreed->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
