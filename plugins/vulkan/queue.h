// An in-order queue: one command buffer for each batch, and a timeline semaphore as the counter.
#pragma once

#include <deque>

#include "vulkan/descriptors.h"
#include "vulkan/device.h"
#include "vulkan/recorder.h"

namespace sw::vulkan {

class Queue {
 public:
  explicit Queue(Device& device);

  // As queue_submit and queue_wait. Wait may run on any thread, also during Submit.
  void Submit(Batch batch, uint64_t value);
  uint64_t Wait(uint64_t value, uint64_t timeout_ns) const;

 private:
  struct Submission {
    VkCommandBuffer buffer;
    uint64_t value;
    Descriptors descriptors;
  };

  uint64_t Counter() const;
  VkCommandBuffer TakeCommandBuffer();
  void Send(VkCommandBuffer buffer, uint64_t value);

  const Device& device_;
  HardwareQueue& hardware_;
  Recorder recorder_;
  Owned<VkSemaphore> counter_;
  Owned<VkCommandPool> pool_;
  std::deque<Submission> submissions_;  // oldest first; those that have ended are there for reuse
};

}  // namespace sw::vulkan
