#include "vulkan/device.h"

#include <algorithm>

#include "vulkan/fork_guard.h"

namespace sw::vulkan {
namespace {

// The allocator keeps one empty block for reuse, so blocks are small.
constexpr VkDeviceSize kBlockBytes = VkDeviceSize{32} << 20;

VkBool32 ToVulkan(bool value) { return value ? VK_TRUE : VK_FALSE; }

VkDevice CreateDevice(const InstanceApi& instance, const PhysicalDevice& physical,
                      uint32_t queue_count) {
  const OptionalTypes& types = physical.types();
  const OptionalAtomics& buffer = physical.buffer_atomics();
  const OptionalAtomics& shared = physical.shared_atomics();
  const bool has_floats = buffer.has_floats() || shared.has_floats();
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT floats{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
      .shaderBufferFloat32Atomics = ToVulkan(buffer.float32),
      .shaderBufferFloat32AtomicAdd = ToVulkan(buffer.float32_add),
      .shaderBufferFloat64Atomics = ToVulkan(buffer.float64),
      .shaderBufferFloat64AtomicAdd = ToVulkan(buffer.float64_add),
      .shaderSharedFloat32Atomics = ToVulkan(shared.float32),
      .shaderSharedFloat32AtomicAdd = ToVulkan(shared.float32_add),
      .shaderSharedFloat64Atomics = ToVulkan(shared.float64),
      .shaderSharedFloat64AtomicAdd = ToVulkan(shared.float64_add)};
  VkPhysicalDeviceVulkan12Features v12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = has_floats ? &floats : nullptr,
      .storageBuffer8BitAccess = ToVulkan(types.int8),
      .shaderBufferInt64Atomics = ToVulkan(buffer.int64),
      .shaderSharedInt64Atomics = ToVulkan(shared.int64),
      .shaderFloat16 = ToVulkan(physical.native().float16),
      .shaderInt8 = ToVulkan(types.int8),
      .scalarBlockLayout = ToVulkan(physical.native().scalar_block_layout),
      .shaderSubgroupExtendedTypes = ToVulkan(physical.native().subgroup_extended_types),
      .timelineSemaphore = VK_TRUE,
      .bufferDeviceAddress = VK_TRUE,
      .subgroupBroadcastDynamicId = ToVulkan(physical.native().subgroup_dynamic_broadcast)};
  VkPhysicalDeviceVulkan13Features v13{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
      .pNext = &v12,
      .shaderZeroInitializeWorkgroupMemory = VK_TRUE};
  const VkPhysicalDeviceVulkan11Features v11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
      .pNext = physical.native().zeroed_shared_memory ? static_cast<void*>(&v13) : &v12,
      .storageBuffer16BitAccess = ToVulkan(types.int16)};
  const VkPhysicalDeviceFeatures v10{.shaderFloat64 = ToVulkan(types.float64),
                                     .shaderInt64 = ToVulkan(types.int64),
                                     .shaderInt16 = ToVulkan(types.int16)};

  std::vector<const char*> extensions;
  if (has_floats) extensions.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  if (physical.import_alignment() != 0) {
    extensions.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  }
  const std::vector<float> priorities(queue_count, 1.0F);
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = physical.queue_family(),
                                       .queueCount = queue_count,
                                       .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &v11,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data(),
                                .pEnabledFeatures = &v10};
  VkDevice device = VK_NULL_HANDLE;
  Check(instance.vkCreateDevice(physical.handle(), &info, nullptr, &device), "vkCreateDevice");
  return device;
}

}  // namespace

Device::Device(const InstanceApi& instance, const PhysicalDevice& physical)
    : physical_(physical),
      queue_count_(std::min(physical.queue_count(), kMaxQueues)),
      handle_(CreateDevice(instance, physical, queue_count_)),
      api_(DeviceApi::Load(instance, handle_)) {
  GuardForkedChildren(physical);
  for (uint32_t i = 0; i < queue_count_; ++i) {
    api_.vkGetDeviceQueue(handle_, physical.queue_family(), i, &queues_[i].handle);
  }
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = instance.vkGetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = instance.vkGetDeviceProcAddr};
  const VmaAllocatorCreateInfo info{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT,
                                    .physicalDevice = physical.handle(),
                                    .device = handle_,
                                    .preferredLargeHeapBlockSize = kBlockBytes,
                                    .pVulkanFunctions = &functions,
                                    .instance = instance.instance,
                                    .vulkanApiVersion = VK_API_VERSION_1_2};
  const VkResult result = vmaCreateAllocator(&info, &allocator_);
  if (result != VK_SUCCESS) instance.vkDestroyDevice(handle_, nullptr);
  Check(result, "vmaCreateAllocator");
}

}  // namespace sw::vulkan
