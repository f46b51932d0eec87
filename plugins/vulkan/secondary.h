// Secondary command buffers that are written once and then executed by any number of submissions.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "vulkan/api.h"

namespace sw::vulkan {

// The last owner frees it.
using Secondary = std::shared_ptr<const VkCommandBuffer>;

// Those of one device. It holds memory only while there are any.
class SecondaryPool {
 public:
  SecondaryPool(VkDevice device, const DeviceApi& api, uint32_t queue_family)
      : device_(device), api_(api), queue_family_(queue_family) {}

  // One with the commands that `write` adds, or null if there are too many or memory is short.
  Secondary TryRecord(const std::function<void(VkCommandBuffer)>& write);

 private:
  class Buffer;

  static constexpr size_t kMostBuffers = 1024;

  VkDevice device_;
  const DeviceApi& api_;
  uint32_t queue_family_;
  std::mutex mutex_;  // also held while a buffer is written, which uses the pool
  std::optional<Owned<VkCommandPool>> pool_;
  size_t count_ = 0;
};

// Keeps those that a queue's unfinished batches execute. Any thread may call it.
class PendingSecondaries {
 public:
  // Values must rise.
  void Hold(std::vector<Secondary> secondaries, uint64_t value);
  void ReleaseUpTo(uint64_t counter);

 private:
  std::mutex mutex_;
  std::deque<std::pair<uint64_t, std::vector<Secondary>>> batches_;
};

}  // namespace sw::vulkan
