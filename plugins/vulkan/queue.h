// An in-order queue: one command buffer for each batch, and a timeline semaphore as the counter.
#pragma once

#include <atomic>
#include <deque>
#include <string_view>

#include "common/timing.h"
#include "vulkan/descriptors.h"
#include "vulkan/device.h"
#include "vulkan/recorder.h"
#include "vulkan/timestamps.h"

namespace sw::vulkan {

class Queue {
 public:
  explicit Queue(Device& device);

  // As queue_submit, queue_wait and queue_times. The last two may also run during Submit.
  void Submit(Batch batch, uint64_t value);
  uint64_t Wait(uint64_t value, uint64_t timeout_ns);
  void Times(uint64_t value, std::span<sw_command_time> times);
  uint64_t NativeHandle(std::string_view kind) const;

 private:
  struct Submission {
    VkCommandBuffer buffer;
    uint64_t value;
    Descriptors descriptors;
  };

  uint64_t WaitForCounter(uint64_t value, uint64_t timeout_ns) const;
  VkCommandBuffer TakeCommandBuffer();
  void SubmitWork(Batch batch, uint64_t value);
  void SubmitSemaphore(const sw_semaphore_command& command, uint64_t value);
  // Submits `before` if there is one, then `buffer` if there is one, and then raises the counter.
  void Send(const VkSubmitInfo* before, VkCommandBuffer buffer, uint64_t value);

  const Device& device_;
  HardwareQueue& hardware_;
  Recorder recorder_;
  Counter counter_;
  mutable std::atomic<uint64_t> last_polled_ = 0;
  Owned<VkCommandPool> pool_;
  std::deque<Submission> submissions_;  // oldest first; those that have ended are there for reuse
  PendingSecondaries secondaries_;
  plugin::TimedBatches<Timestamps> timed_;
  plugin::TickClock clock_;
};

}  // namespace sw::vulkan
