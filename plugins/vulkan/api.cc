#include "vulkan/api.h"

#include <array>

#include "common/library.h"

namespace sw::vulkan {
namespace {

constexpr const char* kLoaderName = "libvulkan.so.1";

struct KnownError {
  VkResult result;
  sw_code code;
  const char* text;
};

constexpr auto kKnownErrors = std::to_array<KnownError>({
    {VK_ERROR_OUT_OF_HOST_MEMORY, SW_OUT_OF_MEMORY, "out of host memory"},
    {VK_ERROR_OUT_OF_DEVICE_MEMORY, SW_OUT_OF_MEMORY, "out of device memory"},
    {VK_ERROR_TOO_MANY_OBJECTS, SW_OUT_OF_MEMORY, "too many objects"},
    {VK_ERROR_MEMORY_MAP_FAILED, SW_OUT_OF_MEMORY, "the memory could not be mapped"},
    {VK_ERROR_DEVICE_LOST, SW_DEVICE_LOST, "the device was lost"},
    {VK_ERROR_INITIALIZATION_FAILED, SW_UNAVAILABLE, "initialization failed"},
    {VK_ERROR_INCOMPATIBLE_DRIVER, SW_UNAVAILABLE, "no usable Vulkan driver is installed"},
    {VK_ERROR_LAYER_NOT_PRESENT, SW_UNAVAILABLE, "a requested layer is missing"},
    {VK_ERROR_EXTENSION_NOT_PRESENT, SW_UNSUPPORTED, "an extension is missing"},
    {VK_ERROR_FEATURE_NOT_PRESENT, SW_UNSUPPORTED, "a feature is missing"},
    {VK_ERROR_INVALID_EXTERNAL_HANDLE, SW_UNSUPPORTED, "the device cannot use this memory"},
});

VkInstance CreateInstance(PFN_vkGetInstanceProcAddr find) {
  uint32_t version = VK_API_VERSION_1_0;
  if (const auto get_version = reinterpret_cast<PFN_vkEnumerateInstanceVersion>(
          find(VK_NULL_HANDLE, "vkEnumerateInstanceVersion"))) {
    Check(get_version(&version), "vkEnumerateInstanceVersion");
  }
  if (version < VK_API_VERSION_1_2) {
    throw Error(SW_UNAVAILABLE, "the Vulkan loader has version " + VersionName(version) +
                                    ", but 1.2 or later is needed");
  }
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
      .pEngineName = "Stridewise",
      .engineVersion = VK_MAKE_API_VERSION(0, SW_VERSION_MAJOR, SW_VERSION_MINOR, SW_VERSION_PATCH),
      .apiVersion = VK_API_VERSION_1_3};  // the highest that is used where a device has it
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  const auto create =
      reinterpret_cast<PFN_vkCreateInstance>(find(VK_NULL_HANDLE, "vkCreateInstance"));
  VkInstance instance = VK_NULL_HANDLE;
  Check(create(&info, nullptr, &instance), "vkCreateInstance");
  return instance;
}

}  // namespace

InstanceApi InstanceApi::Create() {
  const plugin::Library loader(kLoaderName, "the Vulkan loader");
  const auto find = loader.Find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  return Load(find, CreateInstance(find));
}

InstanceApi InstanceApi::Load(PFN_vkGetInstanceProcAddr find, VkInstance instance) {
  InstanceApi api{.instance = instance, .vkGetInstanceProcAddr = find};
#define SW_VULKAN_LOAD(name) \
  api.name = reinterpret_cast<PFN_##name>(api.vkGetInstanceProcAddr(api.instance, #name));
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
  const std::string failed = std::string(call) + " failed with VkResult " + std::to_string(result);
  for (const KnownError& known : kKnownErrors) {
    if (known.result == result) throw Error(known.code, failed + ": " + known.text);
  }
  throw Error(SW_INTERNAL, failed);
}

std::string VersionName(uint32_t version) {
  return std::to_string(VK_API_VERSION_MAJOR(version)) + "." +
         std::to_string(VK_API_VERSION_MINOR(version));
}

}  // namespace sw::vulkan
