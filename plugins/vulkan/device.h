// A started Vulkan device, with its allocator and its hardware queues.
#pragma once

#include <vk_mem_alloc.h>

#include <array>
#include <atomic>
#include <mutex>

#include "vulkan/api.h"
#include "vulkan/physical_device.h"

namespace sw::vulkan {

// Any number of the driver's queues may share one of these.
struct HardwareQueue {
  VkQueue handle = VK_NULL_HANDLE;
  std::mutex mutex;
};

// Lives until the process ends, so it destroys nothing.
class Device {
 public:
  Device(const InstanceApi& instance, const PhysicalDevice& physical);

  VkDevice handle() const { return handle_; }
  const DeviceApi& api() const { return api_; }
  const PhysicalDevice& physical() const { return physical_; }
  VmaAllocator allocator() const { return allocator_; }

  // Each in turn.
  HardwareQueue& NextQueue() { return queues_[next_queue_++ % queue_count_]; }

 private:
  // Enough for two streams of work to overlap. Each one takes time and memory to set up.
  static constexpr uint32_t kMaxQueues = 2;

  const PhysicalDevice& physical_;
  uint32_t queue_count_;
  VkDevice handle_;
  DeviceApi api_;
  VmaAllocator allocator_ = nullptr;
  std::array<HardwareQueue, kMaxQueues> queues_;
  std::atomic<uint32_t> next_queue_ = 0;
};

}  // namespace sw::vulkan
