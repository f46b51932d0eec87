// An OpenCL context for one device, ours or an application's, and its command queues.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "opencl/physical_device.h"

namespace sw::opencl {

// A GPU uses host memory in place only from an address that is a multiple of this.
inline constexpr uint64_t kPageBytes = 4096;

// Runs commands in order.
struct CommandQueue {
  Owned<cl_command_queue> handle;
  plugin::QueueMutex mutex;  // held while a batch is enqueued; the application's lock with it
};

class Device {
 public:
  Device(const Api& api, const PhysicalDevice& physical);

  const PhysicalDevice& physical() const { return physical_; }
  cl_context context() const { return context_.get(); }
  // For setting memory up and taking it down, which must not wait for kernels.
  cl_command_queue service_queue() const { return service_queue_->handle.get(); }
  // Whether new arrays lie in the host's pages. Unified memory is not enough for that: on Mali,
  // Adreno, V3D and Asahi, rusticl copies a whole buffer on such pages at each map and unmap.
  bool allocates_in_host_memory() const { return allocates_in_host_memory_; }

  // With Sharing::kMapped this is always the same one: a batch maps its buffers at its end, which
  // another batch that still reads them would not allow. So it is on an adopted device.
  std::shared_ptr<CommandQueue> MakeQueue() const;

  uint64_t NativeHandle(std::string_view kind) const;

 private:
  void Adopt(const Adoption& adoption);
  std::shared_ptr<CommandQueue> NewQueue() const;
  bool WritesInPlace();

  // A runtime may let go of a buffer's host memory some time after the buffer's release.
  alignas(kPageBytes) std::array<char, kPageBytes> probe_{};
  const PhysicalDevice& physical_;
  Owned<cl_context> context_;
  std::shared_ptr<CommandQueue> service_queue_;
  std::shared_ptr<CommandQueue> common_queue_;
  bool allocates_in_host_memory_ = false;
};

}  // namespace sw::opencl
