#include "opencl/instance.h"

#include <functional>
#include <vector>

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

template <typename T>
T QueueInfo(cl_command_queue queue, cl_command_queue_info key) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the value may be a handle.
  const cl_int result = Cl().clGetCommandQueueInfo(queue, key, sizeof value, &value, nullptr);
  if (result == CL_INVALID_COMMAND_QUEUE) {
    throw Error(SW_INVALID_ARGUMENT, "the native handle 'cl_command_queue' is not one");
  }
  Check(result, "clGetCommandQueueInfo");
  return value;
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
  const auto add = [&](cl_device_id handle) { devices_.AddFound(PhysicalDevice(handle), Rank); };
  for (cl_platform_id platform : Platforms()) {
    attempt([&] {
      for (cl_device_id handle : DevicesOf(platform)) attempt([&] { add(handle); });
    });
  }
  if (devices_.found().empty())
    throw Error(SW_UNAVAILABLE, "no OpenCL device is usable: " + reasons);
}

uint32_t Instance::Adopt(const sw_adoption& adoption) {
  const plugin::GivenHandles given(adoption, {"cl_context", "cl_command_queue"});
  auto* context = given.Get<cl_context>("cl_context");
  auto* queue = given.Get<cl_command_queue>("cl_command_queue");
  if (QueueInfo<cl_context>(queue, CL_QUEUE_CONTEXT) != context) {
    throw Error(SW_INVALID_ARGUMENT, "the cl_command_queue is not one of the cl_context's");
  }
  const auto properties = QueueInfo<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw Error(SW_UNSUPPORTED, "the cl_command_queue runs out of order; give an in-order one");
  }
  return devices_.AddAdopted(
      PhysicalDevice(QueueInfo<cl_device_id>(queue, CL_QUEUE_DEVICE),
                     Adoption{context, queue, plugin::ApplicationLock::Of(adoption)}));
}

}  // namespace sw::opencl
