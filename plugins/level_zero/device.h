// A started Level Zero device: a context of its own, or an application's.
#pragma once

#include <atomic>
#include <mutex>

#include "level_zero/api.h"
#include "level_zero/physical_device.h"

namespace sw::level_zero {

// Only an adopted one is ever destroyed, so it destroys nothing.
class Device {
 public:
  Device(const Api& api, const PhysicalDevice& physical);

  const Api& api() const { return api_; }
  const PhysicalDevice& physical() const { return physical_; }
  ze_device_handle_t handle() const { return physical_.handle(); }
  ze_context_handle_t context() const { return context_; }
  // Of the device's own memory, by this driver.
  std::atomic<uint64_t>& allocated_bytes() const { return allocated_bytes_; }

  // A new queue of that group, or the application's.
  Owned<ze_command_queue_handle_t> MakeQueue(uint32_t group) const;
  // Hold this while calling a function with one of those queues.
  std::unique_lock<plugin::QueueMutex> LockQueue() const;

  uint64_t NativeHandle(std::string_view kind) const;

 private:
  const Api& api_;
  const PhysicalDevice& physical_;
  ze_context_handle_t context_ = nullptr;
  mutable std::atomic<uint64_t> allocated_bytes_ = 0;
  mutable plugin::QueueMutex adopted_queue_mutex_;
};

}  // namespace sw::level_zero
