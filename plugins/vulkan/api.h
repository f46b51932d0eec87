// The Vulkan functions that the driver calls, found at run time, and their results as errors.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>
#include <vector>

#include "common/status.h"

#define SW_VULKAN_INSTANCE_FUNCTIONS(X)          \
  X(vkCreateDevice)                              \
  X(vkDestroyDevice)                             \
  X(vkEnumerateDeviceExtensionProperties)        \
  X(vkEnumeratePhysicalDevices)                  \
  X(vkGetDeviceProcAddr)                         \
  X(vkGetPhysicalDeviceExternalBufferProperties) \
  X(vkGetPhysicalDeviceFeatures2)                \
  X(vkGetPhysicalDeviceMemoryProperties)         \
  X(vkGetPhysicalDeviceProperties)               \
  X(vkGetPhysicalDeviceProperties2)              \
  X(vkGetPhysicalDeviceQueueFamilyProperties)

#define SW_VULKAN_DEVICE_FUNCTIONS(X)    \
  X(vkAllocateCommandBuffers)            \
  X(vkAllocateDescriptorSets)            \
  X(vkAllocateMemory)                    \
  X(vkBeginCommandBuffer)                \
  X(vkBindBufferMemory)                  \
  X(vkCmdBindDescriptorSets)             \
  X(vkCmdBindPipeline)                   \
  X(vkCmdCopyBuffer)                     \
  X(vkCmdDispatch)                       \
  X(vkCmdExecuteCommands)                \
  X(vkCmdPipelineBarrier)                \
  X(vkCmdPushConstants)                  \
  X(vkCmdResetQueryPool)                 \
  X(vkCmdWriteTimestamp)                 \
  X(vkCreateBuffer)                      \
  X(vkCreateCommandPool)                 \
  X(vkCreateComputePipelines)            \
  X(vkCreateDescriptorPool)              \
  X(vkCreateDescriptorSetLayout)         \
  X(vkCreatePipelineCache)               \
  X(vkCreatePipelineLayout)              \
  X(vkCreateQueryPool)                   \
  X(vkCreateSemaphore)                   \
  X(vkCreateShaderModule)                \
  X(vkDestroyBuffer)                     \
  X(vkDestroyCommandPool)                \
  X(vkDestroyDescriptorPool)             \
  X(vkDestroyDescriptorSetLayout)        \
  X(vkDestroyPipeline)                   \
  X(vkDestroyPipelineCache)              \
  X(vkDestroyPipelineLayout)             \
  X(vkDestroyQueryPool)                  \
  X(vkDestroySemaphore)                  \
  X(vkDestroyShaderModule)               \
  X(vkEndCommandBuffer)                  \
  X(vkFreeCommandBuffers)                \
  X(vkFreeMemory)                        \
  X(vkGetBufferDeviceAddress)            \
  X(vkGetBufferMemoryRequirements)       \
  X(vkGetDeviceQueue)                    \
  X(vkGetMemoryFdKHR)                    \
  X(vkGetMemoryHostPointerPropertiesEXT) \
  X(vkGetPipelineCacheData)              \
  X(vkGetQueryPoolResults)               \
  X(vkGetSemaphoreCounterValue)          \
  X(vkQueueSubmit)                       \
  X(vkUpdateDescriptorSets)              \
  X(vkWaitSemaphores)

// A function of the instance, or with VK_NULL_HANDLE of the loader; null if there is none.
#define SW_VULKAN_FIND(find, instance, name) reinterpret_cast<PFN_##name>((find)(instance, #name))

namespace sw::vulkan {

using plugin::Error;

#define SW_VULKAN_DECLARE(name) PFN_##name name = nullptr;

struct InstanceApi {
  static InstanceApi Load(PFN_vkGetInstanceProcAddr find, VkInstance instance);

  std::vector<VkPhysicalDevice> PhysicalDevices() const;

  VkInstance instance = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr vkGetInstanceProcAddr = nullptr;
  SW_VULKAN_INSTANCE_FUNCTIONS(SW_VULKAN_DECLARE)
};

// A device's own entry points, which bypass the loader's dispatch. An extension's are null unless
// it is enabled.
struct DeviceApi {
  static DeviceApi Load(const InstanceApi& instance, VkDevice device);

  SW_VULKAN_DEVICE_FUNCTIONS(SW_VULKAN_DECLARE)
};

#undef SW_VULKAN_DECLARE

// Throws if `result` is an error.
void Check(VkResult result, const char* call);

// "major.minor"
std::string VersionName(uint32_t version);

// All the items of a function that is called once for their count and once for them.
template <typename Item, typename Function>
std::vector<Item> Enumerate(const char* call, const Function& function) {
  std::vector<Item> items;
  VkResult result = VK_INCOMPLETE;
  while (result == VK_INCOMPLETE) {
    uint32_t count = 0;
    Check(function(&count, nullptr), call);
    items.resize(count);
    result = function(&count, items.data());
    Check(result, call);
    items.resize(count);
  }
  return items;
}

// Destroys an object of a device.
template <typename Handle>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned(VkDevice device, Destroy destroy) : device_(device), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_ != VK_NULL_HANDLE) destroy_(device_, handle_, nullptr);
  }

  // Calls a function with the parameters of vkCreateBuffer.
  template <typename Function, typename Info>
  void Create(Function create, const Info& info, const char* call) {
    Handle handle = VK_NULL_HANDLE;
    Check(create(device_, &info, nullptr, &handle), call);
    Adopt(handle);
  }
  void Adopt(Handle handle) { handle_ = handle; }
  const Handle& get() const { return handle_; }

 private:
  VkDevice device_;
  Destroy destroy_;
  Handle handle_ = VK_NULL_HANDLE;
};

}  // namespace sw::vulkan
