#include "opencl/device.h"

#include <array>

#include "common/findings.h"
#include "opencl/signal_guard.h"

namespace sw::opencl {
namespace {

void CL_CALLBACK Listen(const char* message, const void* /*details*/, size_t /*size*/,
                        void* /*unused*/) {
  plugin::Findings::Report(message != nullptr ? message : "the OpenCL context reports an error");
}

}  // namespace

Device::Device(const Api& api, const PhysicalDevice& physical) : physical_(physical) {
  const SignalGuard keep_handlers;
  if (const auto& adoption = physical.adoption()) {
    Adopt(*adoption);
    return;
  }
  const std::array<cl_context_properties, 3> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(physical.platform()), 0};
  cl_device_id device = physical.handle();
  context_ = Create("clCreateContext", api.clCreateContext, properties.data(), 1, &device,
                    plugin::validating ? Listen : nullptr, nullptr);
  service_queue_ = NewQueue();
  if (physical.sharing() == Sharing::kMapped) common_queue_ = NewQueue();
  allocates_in_host_memory_ = physical.sharing() == Sharing::kPointers ||
                              (physical.sharing() == Sharing::kMapped && WritesInPlace());
}

// OpenCL has no query for this, so a write shows it: a runtime that keeps a copy of the host's
// memory leaves the original as it was until the buffer is mapped.
bool Device::WritesInPlace() {
  const Owned<cl_mem> buffer = Create("clCreateBuffer", Cl().clCreateBuffer, context(),
                                      CL_MEM_USE_HOST_PTR, probe_.size(), probe_.data());
  const char one = 1;
  Check(Cl().clEnqueueWriteBuffer(service_queue(), buffer.get(), CL_TRUE, 0, 1, &one, 0, nullptr,
                                  nullptr),
        "clEnqueueWriteBuffer");
  Check(Cl().clFinish(service_queue()), "clFinish");
  return probe_[0] == one;
}

void Device::Adopt(const Adoption& adoption) {
  Check(Cl().clRetainContext(adoption.context), "clRetainContext");
  context_.reset(adoption.context);
  common_queue_ = std::make_shared<CommandQueue>();
  Check(Cl().clRetainCommandQueue(adoption.queue), "clRetainCommandQueue");
  common_queue_->handle.reset(adoption.queue);
  common_queue_->mutex.Share(adoption.lock);
  service_queue_ = NewQueue();
}

uint64_t Device::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(
      kind, "an OpenCL device",
      {Native("cl_platform_id", physical_.platform()), Native("cl_device_id", physical_.handle()),
       Native("cl_context", context())});
}

std::shared_ptr<CommandQueue> Device::MakeQueue() const {
  return common_queue_ ? common_queue_ : NewQueue();
}

std::shared_ptr<CommandQueue> Device::NewQueue() const {
  auto queue = std::make_shared<CommandQueue>();
  queue->handle =
      Create("clCreateCommandQueue", Cl().clCreateCommandQueue, context(), physical_.handle(), 0);
  return queue;
}

}  // namespace sw::opencl
