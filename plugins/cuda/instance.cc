#include "cuda/instance.h"

#include <functional>
#include <memory>

#include "cuda/context.h"

namespace sw::cuda {
namespace {

void Synchronize(const ContextRef& context) {
  const InContext current(context);
  SW_CUDA_CALL(context.api, cuCtxSynchronize);
}

}  // namespace

Instance::Instance() : api_(Api::Load()) {
  int count = 0;
  SW_CUDA_CALL(api_, cuDeviceGetCount, &count);
  if (count == 0) throw Error(SW_UNAVAILABLE, "CUDA has no GPU");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    devices_.AddFound(PhysicalDevice(api_, ordinal), std::mem_fn(&PhysicalDevice::ordinal));
  }
}

uint32_t Instance::Adopt(const sw_adoption& adoption) {
  const plugin::GivenHandles given(adoption, {"CUcontext", "CUstream"});
  const Adoption adopted{given.Get<Context>("CUcontext"),
                         reinterpret_cast<Stream>(given.NumberOrZero("CUstream")),
                         plugin::ApplicationLock::Of(adoption)};
  if (given.NumberOrZero("CUstream") == kPerThreadStream) {
    throw Error(SW_INVALID_ARGUMENT,
                "the per-thread stream cannot be adopted, since any thread may submit work");
  }
  const InContext current({api_, adopted.context});
  Context owner = nullptr;
  SW_CUDA_CALL(api_, cuStreamGetCtx, adopted.stream, &owner);
  if (owner != adopted.context) {
    throw Error(SW_INVALID_ARGUMENT, "the CUstream belongs to another context");
  }
  int handle = 0;
  SW_CUDA_CALL(api_, cuCtxGetDevice, &handle);
  const auto found = std::ranges::find(devices_.found(), handle, &PhysicalDevice::handle);
  if (found == devices_.found().end()) {
    throw Error(SW_INVALID_ARGUMENT, "the CUcontext is of no GPU that CUDA lists");
  }
  return devices_.AddAdopted(PhysicalDevice(api_, found->ordinal(), adopted));
}

// A primary context that nobody has started has no work, and neither has a library that has shut
// down.
void Instance::WaitForStreams(uint32_t index) const {
  const PhysicalDevice& device = devices_[index];
  unsigned flags = 0;
  int is_active = 0;
  const Result result = api_.cuDevicePrimaryCtxGetState(device.handle(), &flags, &is_active);
  if (result == kDeinitialized) return;
  api_.Check(result, "cuDevicePrimaryCtxGetState");
  if (const auto& adoption = device.adoption()) return Synchronize({api_, adoption->context});
  if (is_active == 0) return;
  Context primary = nullptr;
  SW_CUDA_CALL(api_, cuDevicePrimaryCtxRetain, &primary, device.handle());
  const auto release = [&](Context /*primary*/) {
    api_.cuDevicePrimaryCtxRelease(device.handle());
  };
  const std::unique_ptr<ContextHandle, decltype(release)> retained(primary, release);
  Synchronize({api_, primary});
}

}  // namespace sw::cuda
