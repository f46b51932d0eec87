// A queue's completion counter, which is a timeline semaphore that other queues may have used
// before.
//
// Khronos's validation layer keeps some memory for every semaphore that was ever signalled, so a
// program that makes many queues would grow under it if each had a new one.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "vulkan/api.h"

namespace sw::vulkan {

// The semaphores of a device that no queue has.
class SpareSemaphores {
 public:
  using Semaphore = std::unique_ptr<Owned<VkSemaphore>>;

  // Null if there is none.
  Semaphore Take();
  // Destroys it if there is no room.
  void Give(Semaphore semaphore);

 private:
  std::mutex mutex_;
  std::array<Semaphore, 64> spares_;
  size_t count_ = 0;
};

// Starts at 0, and must have no signal pending when it is destroyed.
class Counter {
 public:
  Counter(VkDevice device, const DeviceApi& api, SpareSemaphores& spares);
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  ~Counter();

  const VkSemaphore& semaphore() const { return semaphore_->get(); }
  // What the semaphore holds when the counter is `count`.
  uint64_t Payload(uint64_t count) const { return start_ + count; }

  uint64_t Read() const;
  // A timeout is no failure.
  void Wait(uint64_t count, uint64_t timeout_ns) const;

 private:
  VkDevice device_;
  const DeviceApi& api_;
  SpareSemaphores& spares_;
  SpareSemaphores::Semaphore semaphore_;
  uint64_t start_ = 0;
};

}  // namespace sw::vulkan
