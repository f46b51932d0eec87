// A started GPU: its primary context, which CUDA's runtime and so PyTorch, CuPy and JAX use too, or
// an application's context.
#pragma once

#include <mutex>

#include "cuda/context.h"
#include "cuda/libraries/libraries.h"
#include "cuda/physical_device.h"

namespace sw::cuda {

// Only an adopted one is ever destroyed, so the primary context is never released.
class Device {
 public:
  Device(const Api& api, const PhysicalDevice& physical);

  const Api& api() const { return context_.api; }
  const ContextRef& context() const { return context_; }
  const PhysicalDevice& physical() const { return physical_; }
  Libraries& libraries() { return libraries_; }

  // Hold this while giving work to a queue's stream, which may be the application's.
  std::unique_lock<plugin::QueueMutex> LockStream() const;

  // As device_order_stream.
  void OrderStream(int64_t stream) const;
  uint64_t NativeHandle(std::string_view kind) const;

 private:
  const PhysicalDevice& physical_;
  ContextRef context_;
  Libraries libraries_{context_};
  mutable plugin::QueueMutex adopted_stream_mutex_;
};

}  // namespace sw::cuda
