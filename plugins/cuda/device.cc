#include "cuda/device.h"

namespace sw::cuda {

Device::Device(const Api& api, const PhysicalDevice& physical)
    : physical_(physical), context_{api, nullptr} {
  if (const auto& adoption = physical.adoption()) {
    context_.handle = adoption->context;
    adopted_stream_mutex_.Share(adoption->lock);
  } else {
    SW_CUDA_CALL(api, cuDevicePrimaryCtxRetain, &context_.handle, physical.handle());
  }
}

std::unique_lock<plugin::QueueMutex> Device::LockStream() const {
  if (!physical_.adoption()) return {};
  return std::unique_lock(adopted_stream_mutex_);
}

// A wait keeps what it needs of its event, so that may be destroyed at once.
void Device::OrderStream(int64_t stream) const {
  const InContext current(context_);
  const OwnedEvent event = MakeEvent(context_, kEventWithoutTiming);
  const std::unique_lock lock = LockStream();
  SW_CUDA_CALL(api(), cuEventRecord, event.get(), physical_.shared_stream());
  SW_CUDA_CALL(api(), cuStreamWaitEvent, reinterpret_cast<Stream>(stream), event.get(), 0);
}

uint64_t Device::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(kind, "a CUDA device",
                            {Native("CUcontext", context_.handle),
                             Native("CUdevice", static_cast<uint64_t>(physical_.handle()))});
}

}  // namespace sw::cuda
