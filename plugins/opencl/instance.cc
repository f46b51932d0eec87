#include "opencl/instance.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "opencl/signal_guard.h"

namespace sw::opencl {
namespace {

constexpr cl_int kNoPlatform = -1001;  // CL_PLATFORM_NOT_FOUND_KHR

std::vector<cl_platform_id> Platforms() {
  cl_uint count = 0;
  const cl_int result = Cl().clGetPlatformIDs(0, nullptr, &count);
  if (result != kNoPlatform) Check(result, "clGetPlatformIDs");
  if (count == 0) {
    throw Error(SW_UNAVAILABLE,
                "the OpenCL loader found no platform: no driver is installed, or none would load");
  }
  std::vector<cl_platform_id> platforms(count);
  Check(Cl().clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  return platforms;
}

std::vector<cl_device_id> DevicesOf(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int result = Cl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (result != CL_DEVICE_NOT_FOUND) Check(result, "clGetDeviceIDs");
  if (count == 0) throw Error(SW_UNAVAILABLE, PlatformName(platform) + " has no device");
  std::vector<cl_device_id> devices(count);
  Check(Cl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
        "clGetDeviceIDs");
  return devices;
}

int Rank(const PhysicalDevice& device) {
  if (device.is_gpu()) return device.sharing() == Sharing::kNone ? 0 : 1;
  return device.is_cpu() ? 2 : 3;
}

}  // namespace

Instance::Instance() {
  const SignalGuard keep_handlers;
  std::string reasons;
  // One broken platform or device must not hide the others.
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      reasons.append(reasons.empty() ? "" : "; ").append(error.what());
    }
  };
  const auto add = [&](PhysicalDevice device) {
    const auto place = std::ranges::upper_bound(devices_, Rank(device), {}, Rank);
    devices_.insert(place, std::move(device));
  };
  for (cl_platform_id platform : Platforms()) {
    attempt([&] {
      for (cl_device_id handle : DevicesOf(platform)) attempt([&] { add({platform, handle}); });
    });
  }
  if (devices_.empty()) throw Error(SW_UNAVAILABLE, "no OpenCL device is usable: " + reasons);
}

}  // namespace sw::opencl
