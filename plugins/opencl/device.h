// An OpenCL context for one device, and its command queues.
#pragma once

#include <memory>
#include <mutex>

#include "opencl/physical_device.h"

namespace sw::opencl {

// Runs commands in order.
struct CommandQueue {
  Owned<cl_command_queue> handle;
  std::mutex mutex;  // held while a batch is enqueued
};

class Device {
 public:
  Device(const Api& api, const PhysicalDevice& physical);

  const PhysicalDevice& physical() const { return physical_; }
  cl_context context() const { return context_.get(); }
  // For setting memory up and taking it down, which must not wait for kernels.
  cl_command_queue service_queue() const { return service_queue_->handle.get(); }

  // With Sharing::kMapped this is always the same one: a batch maps its buffers at its end, which
  // another batch that still reads them would not allow.
  std::shared_ptr<CommandQueue> QueueForBatches() const;

 private:
  std::shared_ptr<CommandQueue> NewQueue() const;

  const PhysicalDevice& physical_;
  Owned<cl_context> context_;
  std::shared_ptr<CommandQueue> service_queue_;
  std::shared_ptr<CommandQueue> common_queue_;
};

}  // namespace sw::opencl
