#include "vulkan/device.h"

#include <algorithm>

#include "vulkan/fork_guard.h"

namespace sw::vulkan {
namespace {

// The allocator keeps one empty block for reuse, so blocks are small.
constexpr VkDeviceSize kBlockBytes = VkDeviceSize{32} << 20;

constexpr VkExternalMemoryBufferCreateInfo kExportableBuffer{
    .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
    .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
constexpr VkExportMemoryAllocateInfo kExportableBlock{
    .sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
    .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};

VkDevice CreateDevice(const InstanceApi& instance, const PhysicalDevice& physical,
                      uint32_t queue_count) {
  FeatureChain features(physical.features());
  const std::vector<float> priorities(queue_count, 1.0F);
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = physical.queue_family(),
                                       .queueCount = queue_count,
                                       .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = features.head(),
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queues,
      .enabledExtensionCount = static_cast<uint32_t>(features.extensions().size()),
      .ppEnabledExtensionNames = features.extensions().data()};
  VkDevice device = VK_NULL_HANDLE;
  Check(instance.vkCreateDevice(physical.handle(), &info, nullptr, &device), "vkCreateDevice");
  return device;
}

}  // namespace

Device::Device(const InstanceApi& own_instance, const PhysicalDevice& physical)
    : instance_(physical.adoption() ? physical.adoption()->api : own_instance),
      physical_(physical),
      queue_count_(std::min(physical.queue_count(), kMaxQueues)),
      handle_(physical.adoption() ? physical.adoption()->device
                                  : CreateDevice(instance_, physical, queue_count_)),
      api_(DeviceApi::Load(instance_, handle_)),
      blocks_(physical.limits().maxMemoryAllocationCount),
      secondaries_(handle_, api_, physical.queue_family()) {
  GuardForkedChildren();
  if (const auto& adoption = physical.adoption()) {
    queues_[0].handle = adoption->queue;
    queues_[0].mutex.Share(adoption->lock);
  } else {
    for (uint32_t i = 0; i < queue_count_; ++i) {
      api_.vkGetDeviceQueue(handle_, physical.queue_family(), i, &queues_[i].handle);
    }
  }
  try {
    CreateAllocator();
    if (physical.exports_memory()) CreateExportablePool();
  } catch (...) {
    allocator_.reset();
    if (!physical.adoption()) instance_.vkDestroyDevice(handle_, nullptr);
    throw;
  }
}

void Device::CreateAllocator() {
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = instance_.vkGetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = instance_.vkGetDeviceProcAddr};
  const VmaDeviceMemoryCallbacks counting{
      .pfnAllocate = [](auto, auto, auto, auto,
                        void* blocks) { static_cast<BlockCount*>(blocks)->Add(); },
      .pfnFree = [](auto, auto, auto, auto,
                    void* blocks) { static_cast<BlockCount*>(blocks)->Remove(); },
      .pUserData = &blocks_};
  const VmaAllocatorCreateInfo info{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT,
                                    .physicalDevice = physical_.handle(),
                                    .device = handle_,
                                    .preferredLargeHeapBlockSize = kBlockBytes,
                                    .pDeviceMemoryCallbacks = &counting,
                                    .pVulkanFunctions = &functions,
                                    .instance = instance_.instance,
                                    .vulkanApiVersion = VK_API_VERSION_1_2};
  VmaAllocator allocator = nullptr;
  Check(vmaCreateAllocator(&info, &allocator), "vmaCreateAllocator");
  allocator_.reset(allocator);
}

// A pool, because staging memory may be of the same type and its buffers are not exportable.
void Device::CreateExportablePool() {
  const VkBufferCreateInfo sample{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .pNext = &kExportableBuffer,
                                  .size = kBlockBytes,
                                  .usage = kDeviceBufferUsage};
  const VmaAllocationCreateInfo placement{.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  VmaPoolCreateInfo info{.pMemoryAllocateNext =
                             const_cast<VkExportMemoryAllocateInfo*>(&kExportableBlock)};
  Check(
      vmaFindMemoryTypeIndexForBufferInfo(allocator(), &sample, &placement, &info.memoryTypeIndex),
      "vmaFindMemoryTypeIndexForBufferInfo");
  VmaPool pool = nullptr;
  Check(vmaCreatePool(allocator(), &info, &pool), "vmaCreatePool");
  exportable_pool_ = {pool, Destroy{allocator()}};
}

void Device::MakeExportable(VkBufferCreateInfo& buffer, VmaAllocationCreateInfo& placement) const {
  if (!exportable_pool_) return;
  buffer.pNext = &kExportableBuffer;
  placement.pool = exportable_pool_.get();
}

uint64_t Device::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(
      kind, "a Vulkan device",
      {Native("VkInstance", instance_.instance), Native("VkPhysicalDevice", physical_.handle()),
       Native("VkDevice", handle_), Native("queueFamilyIndex", physical_.queue_family()),
       Native("vkGetInstanceProcAddr", instance_.vkGetInstanceProcAddr)});
}

}  // namespace sw::vulkan
