#include "opencl/physical_device.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace sw::opencl {
namespace {

constexpr cl_int kNoPlatform = -1001;  // CL_PLATFORM_NOT_FOUND_KHR
constexpr int64_t kDlpackOpenCl = 4;
// OpenCL states no limit for the number of work-items, but some drivers count them in 32 bits.
constexpr int64_t kMostWorkItems = int64_t{1} << 31;
constexpr size_t kLargestWorkgroup = 1024;

// Zero if the device does not know the key.
template <typename T>
T Info(cl_device_id device, cl_device_info key) {
  T value{};
  const cl_int result = Cl().clGetDeviceInfo(device, key, sizeof value, &value, nullptr);
  return result == CL_SUCCESS ? value : T{};
}

std::string InfoText(cl_device_id device, cl_device_info key) {
  return GetText("clGetDeviceInfo", Cl().clGetDeviceInfo, device, key);
}

// Compares texts such as "OpenCL 1.2 CUDA", whose numbers have one digit each.
bool IsAtLeast(cl_device_id device, cl_device_info key, std::string_view version) {
  return InfoText(device, key) >= version;
}

const char* Shortcoming(cl_device_id device) {
  if (!IsAtLeast(device, CL_DEVICE_VERSION, "OpenCL 1.2")) return "is older than OpenCL 1.2";
  if (Info<cl_bool>(device, CL_DEVICE_AVAILABLE) == 0) return "is not available";
  if (Info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == 0) return "has no compiler";
  if (!IsAtLeast(device, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2")) return "lacks OpenCL C 1.2";
  if (Info<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == 0) return "is big-endian";
  if (InfoText(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      InfoText(device, CL_DEVICE_EXTENSIONS).find("cles_khr_int64") == std::string::npos) {
    return "has no 64-bit integers";
  }
  return nullptr;
}

Sharing SharingOf(cl_device_id device) {
  if (Info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == 0) return Sharing::kNone;
  const bool has_svm = Cl().clSetKernelArgSVMPointer != nullptr &&
                       IsAtLeast(device, CL_DEVICE_VERSION, "OpenCL 2.0");
  const auto svm =
      has_svm ? Info<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) : 0;
  return (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0 ? Sharing::kPointers : Sharing::kMapped;
}

// A simulator claims every type at once.
std::string TypeOf(cl_device_id device) {
  const auto type = Info<cl_device_type>(device, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT;
  if (type == CL_DEVICE_TYPE_GPU) return "gpu";
  return type == CL_DEVICE_TYPE_CPU ? "cpu" : "other";
}

int64_t MaxWorkgroupSize(cl_device_id device) {
  std::vector<size_t> sizes(
      std::max<cl_uint>(Info<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 1));
  Check(Cl().clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(size_t),
                             sizes.data(), nullptr),
        "clGetDeviceInfo");
  const auto total = Info<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  return std::clamp<size_t>(std::min(sizes[0], total), 1, kLargestWorkgroup);
}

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

std::string PlatformName(cl_platform_id platform) {
  return GetText("clGetPlatformInfo", Cl().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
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
  return device.has_host_memory() ? 2 : 3;
}

}  // namespace

PhysicalDevice::PhysicalDevice(cl_platform_id platform, cl_device_id handle)
    : platform_(platform), handle_(handle), sharing_(SharingOf(handle)) {
  const std::string description =
      InfoText(handle, CL_DEVICE_NAME) + " (" + PlatformName(platform) + ")";
  if (const char* shortcoming = Shortcoming(handle)) {
    throw Error(SW_UNAVAILABLE, description + " " + shortcoming);
  }
  texts_ = {{"description", description},
            {"format", SW_FORMAT_OPENCL_C},
            {"vendor", InfoText(handle, CL_DEVICE_VENDOR)},
            {"driver_version",
             InfoText(handle, CL_DRIVER_VERSION) + ", " + InfoText(handle, CL_DEVICE_VERSION)},
            {"type", TypeOf(handle)}};
  const int64_t workgroup_size = MaxWorkgroupSize(handle);
  const auto float32 = Info<cl_device_fp_config>(handle, CL_DEVICE_SINGLE_FP_CONFIG);
  numbers_ = {
      {"memory_bytes", Info<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_SIZE)},
      {"max_allocation_bytes", Info<cl_ulong>(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE)},
      {"compute_units", Info<cl_uint>(handle, CL_DEVICE_MAX_COMPUTE_UNITS)},
      {"max_workgroup_size", workgroup_size},
      {"max_workgroup_count", kMostWorkItems / workgroup_size},
      {"max_local_memory_bytes", Info<cl_ulong>(handle, CL_DEVICE_LOCAL_MEM_SIZE)},
      {"max_argument_bytes", Info<size_t>(handle, CL_DEVICE_MAX_PARAMETER_SIZE)},
      {"int8", 1},
      {"int16", 1},
      {"int64", 1},
      {"float64", Info<cl_device_fp_config>(handle, CL_DEVICE_DOUBLE_FP_CONFIG) != 0},
      {"exact_division", (float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0},
      {"host_memory",
       sharing_ == Sharing::kPointers || (sharing_ == Sharing::kMapped && Text("type") == "cpu")},
      {"dlpack_device_type", kDlpackOpenCl},
  };
}

std::optional<int64_t> PhysicalDevice::Query(std::string_view key) const {
  const auto found = numbers_.find(key);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

const char* PhysicalDevice::QueryString(std::string_view key) const {
  const auto found = texts_.find(key);
  return found == texts_.end() ? nullptr : found->second.c_str();
}

std::vector<PhysicalDevice> FindDevices() {
  std::vector<PhysicalDevice> devices;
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
    const auto place = std::ranges::upper_bound(devices, Rank(device), {}, Rank);
    devices.insert(place, std::move(device));
  };
  for (cl_platform_id platform : Platforms()) {
    attempt([&] {
      for (cl_device_id handle : DevicesOf(platform)) attempt([&] { add({platform, handle}); });
    });
  }
  if (devices.empty()) throw Error(SW_UNAVAILABLE, "no OpenCL device is usable: " + reasons);
  return devices;
}

}  // namespace sw::opencl
