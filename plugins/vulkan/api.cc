#include "vulkan/api.h"

#include <array>

#include "common/known_errors.h"

namespace sw::vulkan {
namespace {

constexpr auto kKnownErrors = std::to_array<plugin::KnownError>({
    {VK_ERROR_OUT_OF_HOST_MEMORY, SW_OUT_OF_MEMORY, "out of host memory"},
    {VK_ERROR_OUT_OF_DEVICE_MEMORY, SW_OUT_OF_MEMORY, "out of device memory"},
    {VK_ERROR_TOO_MANY_OBJECTS, SW_OUT_OF_MEMORY, "too many objects"},
    {VK_ERROR_MEMORY_MAP_FAILED, SW_OUT_OF_MEMORY, "the memory could not be mapped"},
    {VK_ERROR_OUT_OF_POOL_MEMORY, SW_OUT_OF_MEMORY, "out of memory for descriptors"},
    {VK_ERROR_FRAGMENTED_POOL, SW_OUT_OF_MEMORY, "the memory for descriptors is fragmented"},
    {VK_ERROR_FRAGMENTATION, SW_OUT_OF_MEMORY, "the memory for descriptors is fragmented"},
    {VK_ERROR_VALIDATION_FAILED_EXT, SW_VALIDATION_FAILED, "validation refused the call"},
    {VK_ERROR_DEVICE_LOST, SW_DEVICE_LOST, "the device was lost"},
    {VK_ERROR_INITIALIZATION_FAILED, SW_UNAVAILABLE, "initialization failed"},
    {VK_ERROR_INCOMPATIBLE_DRIVER, SW_UNAVAILABLE, "no usable Vulkan driver is installed"},
    {VK_ERROR_LAYER_NOT_PRESENT, SW_UNAVAILABLE, "a requested layer is missing"},
    {VK_ERROR_EXTENSION_NOT_PRESENT, SW_UNSUPPORTED, "an extension is missing"},
    {VK_ERROR_FEATURE_NOT_PRESENT, SW_UNSUPPORTED, "a feature is missing"},
    {VK_ERROR_INVALID_EXTERNAL_HANDLE, SW_UNSUPPORTED, "the device cannot use this memory"},
});

}  // namespace

InstanceApi InstanceApi::Load(PFN_vkGetInstanceProcAddr find, VkInstance instance) {
  InstanceApi api{.instance = instance, .vkGetInstanceProcAddr = find};
#define SW_VULKAN_LOAD(name) api.name = SW_VULKAN_FIND(find, instance, name);
  SW_VULKAN_INSTANCE_FUNCTIONS(SW_VULKAN_LOAD)
#undef SW_VULKAN_LOAD
  return api;
}

std::vector<VkPhysicalDevice> InstanceApi::PhysicalDevices() const {
  return Enumerate<VkPhysicalDevice>("vkEnumeratePhysicalDevices",
                                     [&](uint32_t* count, VkPhysicalDevice* items) {
                                       return vkEnumeratePhysicalDevices(instance, count, items);
                                     });
}

DeviceApi DeviceApi::Load(const InstanceApi& instance, VkDevice device) {
  DeviceApi api;
#define SW_VULKAN_LOAD(name) \
  api.name = reinterpret_cast<PFN_##name>(instance.vkGetDeviceProcAddr(device, #name));
  SW_VULKAN_DEVICE_FUNCTIONS(SW_VULKAN_LOAD)
#undef SW_VULKAN_LOAD
  return api;
}

void Check(VkResult result, const char* call) {
  if (result >= VK_SUCCESS) return;
  throw plugin::ErrorOf(kKnownErrors, result,
                        std::string(call) + " failed with VkResult " + std::to_string(result));
}

std::string VersionName(uint32_t version) {
  return std::to_string(VK_API_VERSION_MAJOR(version)) + "." +
         std::to_string(VK_API_VERSION_MINOR(version));
}

}  // namespace sw::vulkan
