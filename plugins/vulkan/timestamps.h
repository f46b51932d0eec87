// The queries of one timed batch: one before each command, and one after the last.
#pragma once

#include <vector>

#include "vulkan/device.h"

namespace sw::vulkan {

class Timestamps {
 public:
  Timestamps(const Device& device, size_t command_count)
      : device_(device),
        count_(static_cast<uint32_t>(command_count + 1)),
        pool_(device.handle(), device.api().vkDestroyQueryPool) {
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = count_};
    pool_.Create(device.api().vkCreateQueryPool, info, "vkCreateQueryPool");
  }

  VkQueryPool pool() const { return pool_.get(); }

  // Once the batch has ended.
  std::vector<uint64_t> Read() const {
    std::vector<uint64_t> ticks(count_);
    Check(device_.api().vkGetQueryPoolResults(
              device_.handle(), pool(), 0, count_, count_ * sizeof(uint64_t), ticks.data(),
              sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "vkGetQueryPoolResults");
    return ticks;
  }

 private:
  const Device& device_;
  uint32_t count_;
  Owned<VkQueryPool> pool_;
};

}  // namespace sw::vulkan
