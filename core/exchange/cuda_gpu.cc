#include "core/exchange/cuda_gpu.h"

#include <deque>
#include <map>

#include "absl/strings/escaping.h"
#include "core/base/platform.h"
#include "core/base/timeline.h"
#include "core/device/device.h"
#include "core/device/driver.h"
#include "core/exchange/cuda_mapping.h"

namespace sw::cuda {
namespace {

// Those that CUDA_VISIBLE_DEVICES leaves, in its order.
std::deque<Gpu>& VisibleGpus() {
  static auto* const gpus = [] {
    auto found = std::make_unique<std::deque<Gpu>>();
    int count = 0;
    SW_CUDA_CALL(cuDeviceGetCount, &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) found->emplace_back(ordinal);
    return found.release();
  }();
  return *gpus;
}

Gpu* MatchByUuid(Device& device) {
  if (!CanExport(*Allocation::Allocate(device, SW_MEMORY_DEVICE, 1))) return nullptr;
  try {
    for (Gpu& gpu : VisibleGpus()) {
      if (gpu.uuid() == device.traits().uuid) return &gpu;
    }
  } catch (const Error& error) {
    if (error.code() != SW_UNAVAILABLE) throw;
  }
  return nullptr;
}

}  // namespace

void RisingCount::RaiseTo(uint64_t value) {
  uint64_t seen = value_;
  while (seen < value) {
    if (value_.compare_exchange_weak(seen, value)) return;
  }
}

Gpu* Gpu::Of(Device& device) {
  if (device.driver().memory_export == nullptr || !device.CanCallDriver()) return nullptr;
  static std::mutex& mutex = NewForkSafeMutex();
  static auto* const matches = new std::map<const Device*, Gpu*>();
  std::unique_lock lock(mutex);
  if (const auto found = matches->find(&device); found != matches->end()) return found->second;
  lock.unlock();
  Gpu* gpu = MatchByUuid(device);
  lock.lock();
  matches->emplace(&device, gpu);
  return gpu;
}

Device& Gpu::DeviceAt(int ordinal) {
  std::string reason = "no Vulkan device that exports memory is the same GPU";
  try {
    const auto devices = DriverDevices("vulkan");
    devices.front()->CheckUsable();
    if (ordinal < 0 || ordinal >= std::ssize(VisibleGpus())) {
      Fail(SW_UNAVAILABLE, "CUDA has no such device");
    }
    // The comparison comes first, so that no other device is started.
    for (Device* device : devices) {
      if (device->traits().uuid == VisibleGpus()[ordinal].uuid() && Of(*device) != nullptr) {
        return *device;
      }
    }
  } catch (const Error& error) {
    if (error.code() != SW_UNAVAILABLE && error.code() != SW_NOT_FOUND) throw;
    reason = error.what();
  }
  Fail(SW_UNSUPPORTED, "a tensor on CUDA device ", ordinal, " cannot stay on its GPU: ", reason,
       ". Move it to the host, or name a device for it");
}

void Gpu::SynchronizeAll() {
  for (Gpu& gpu : VisibleGpus()) {
    unsigned flags = 0;
    int is_active = 0;
    SW_CUDA_CALL(cuDevicePrimaryCtxGetState, gpu.handle_, &flags, &is_active);
    if (is_active != 0) Check(gpu.Synchronize(), "cuCtxSynchronize");
  }
}

Gpu::Gpu(int ordinal) : ordinal_(ordinal) {
  std::string bytes(16, '\0');
  SW_CUDA_CALL(cuDeviceGet, &handle_, ordinal);
  SW_CUDA_CALL(cuDeviceGetUuid, bytes.data(), handle_);
  uuid_ = absl::BytesToHexString(bytes);
}

// It is never released, so two threads may as well both retain it.
void* Gpu::Context() {
  void* context = context_;
  if (context == nullptr) {
    SW_CUDA_CALL(cuDevicePrimaryCtxRetain, &context, handle_);
    context_ = context;
  }
  return context;
}

Result Gpu::Synchronize() {
  const timeline::Span span({.category = "wait", .name = "CUDA"});
  void* context = Context();
  const uint64_t wait = ++waits_begun_;
  Result result = Cu().cuCtxPushCurrent(context);
  bool has_ended = result == kShutDown;
  if (result == 0) {
    result = Cu().cuCtxSynchronize();
    Cu().cuCtxPopCurrent(&context);
    // Any other failure has ended the context's work, and must not make memory useless for good.
    has_ended = result < kFirstCaptureError || result > kLastCaptureError;
  }
  if (has_ended) last_wait_done_.RaiseTo(wait);
  return result;
}

InContext::InContext(Gpu& gpu) { SW_CUDA_CALL(cuCtxPushCurrent, gpu.Context()); }

InContext::~InContext() {
  void* context = nullptr;
  Cu().cuCtxPopCurrent(&context);
}

}  // namespace sw::cuda
