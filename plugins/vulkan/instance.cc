#include "vulkan/instance.h"

#include "common/findings.h"
#include "common/library.h"
#include "vulkan/fork_guard.h"
#include "vulkan/validation.h"

namespace sw::vulkan {
namespace {

void CheckLoaderVersion(PFN_vkGetInstanceProcAddr find) {
  uint32_t version = VK_API_VERSION_1_0;
  if (const auto get_version = SW_VULKAN_FIND(find, VK_NULL_HANDLE, vkEnumerateInstanceVersion)) {
    Check(get_version(&version), "vkEnumerateInstanceVersion");
  }
  if (version < VK_API_VERSION_1_2) {
    throw Error(SW_UNAVAILABLE, "the Vulkan loader has version " + VersionName(version) +
                                    ", but 1.2 or later is needed");
  }
}

VkInstance CreateInstance(PFN_vkGetInstanceProcAddr find) {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
      .pEngineName = "Stridewise",
      .engineVersion = VK_MAKE_API_VERSION(0, SW_VERSION_MAJOR, SW_VERSION_MINOR, SW_VERSION_PATCH),
      .apiVersion = VK_API_VERSION_1_3};  // the highest that is used where a device has it
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  // The loader otherwise hides drivers such as MoltenVK. What they may lack is all for graphics.
  const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  if (Extensions(find, nullptr).Has(portability)) {
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &portability;
  }
  VkInstance instance = plugin::validating ? CreateValidatedInstance(find, info) : VK_NULL_HANDLE;
  if (instance != VK_NULL_HANDLE) return instance;
  Check(SW_VULKAN_FIND(find, VK_NULL_HANDLE, vkCreateInstance)(&info, nullptr, &instance),
        "vkCreateInstance");
  if (plugin::validating) {
    plugin::host->log(SW_LOG_WARNING,
                      "Vulkan's own checks are off: VK_LAYER_KHRONOS_validation is not installed, "
                      "or does not load");
  }
  return instance;
}

// The loader and the instance last as long as the process.
InstanceApi StartLoader() {
  const plugin::Library loader("libvulkan.so.1", "the Vulkan loader");
  const auto find = loader.Find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  CheckLoaderVersion(find);
  return InstanceApi::Load(find, CreateInstance(find));
}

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

Instance::Instance() : api_(StartLoader()) {
  const std::vector<VkPhysicalDevice> handles = api_.PhysicalDevices();
  if (handles.empty()) throw Error(SW_UNAVAILABLE, "the installed Vulkan drivers have no device");

  std::string reasons;
  for (VkPhysicalDevice handle : handles) {
    try {
      devices_.AddFound(PhysicalDevice(api_, handle), Rank);
    } catch (const Error& error) {
      reasons.append(reasons.empty() ? "" : "; ").append(error.what());
    }
  }
  GuardForkedChildren();
  if (devices_.found().empty())
    throw Error(SW_UNAVAILABLE, "no Vulkan device is usable: " + reasons);
}

uint32_t Instance::Adopt(const sw_adoption& adoption) {
  return devices_.AddAdopted(PhysicalDevice(Adoption(adoption, api_.vkGetInstanceProcAddr)));
}

}  // namespace sw::vulkan
