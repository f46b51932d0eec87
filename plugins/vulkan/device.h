// A started Vulkan device, with its allocator and its hardware queues.
#pragma once

#include <vk_mem_alloc.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "vulkan/api.h"
#include "vulkan/block_count.h"
#include "vulkan/counter.h"
#include "vulkan/physical_device.h"
#include "vulkan/secondary.h"

namespace sw::vulkan {

// Any number of the driver's queues may share one of these.
struct HardwareQueue {
  VkQueue handle = VK_NULL_HANDLE;
  plugin::QueueMutex mutex;
};

// Only an adopted one is ever destroyed, which leaves the application's VkDevice as it was.
class Device {
 public:
  Device(const InstanceApi& own_instance, const PhysicalDevice& physical);

  VkDevice handle() const { return handle_; }
  const DeviceApi& api() const { return api_; }
  const PhysicalDevice& physical() const { return physical_; }
  VmaAllocator allocator() const { return allocator_.get(); }
  BlockCount& blocks() const { return blocks_; }
  SpareSemaphores& spare_semaphores() { return spare_semaphores_; }
  SecondaryPool& secondaries() { return secondaries_; }

  // Each in turn.
  HardwareQueue& NextQueue() { return queues_[next_queue_++ % queue_count_]; }

  // Makes a buffer with kDeviceBufferUsage take device memory that can be exported as an opaque fd.
  // Does nothing unless physical().exports_memory().
  void MakeExportable(VkBufferCreateInfo& buffer, VmaAllocationCreateInfo& placement) const;

  uint64_t NativeHandle(std::string_view kind) const;

 private:
  // Enough for two streams of work to overlap. Each one takes time and memory to set up.
  static constexpr uint32_t kMaxQueues = 2;

  struct Destroy {
    void operator()(VmaAllocator doomed) const { vmaDestroyAllocator(doomed); }
    void operator()(VmaPool pool) const { vmaDestroyPool(allocator, pool); }
    VmaAllocator allocator;
  };

  void CreateAllocator();
  void CreateExportablePool();

  const InstanceApi& instance_;
  const PhysicalDevice& physical_;
  uint32_t queue_count_;
  VkDevice handle_;
  DeviceApi api_;
  mutable BlockCount blocks_;
  std::unique_ptr<VmaAllocator_T, Destroy> allocator_;
  std::unique_ptr<VmaPool_T, Destroy> exportable_pool_;
  SpareSemaphores spare_semaphores_;
  SecondaryPool secondaries_;
  std::array<HardwareQueue, kMaxQueues> queues_;
  std::atomic<uint32_t> next_queue_ = 0;
};

}  // namespace sw::vulkan
