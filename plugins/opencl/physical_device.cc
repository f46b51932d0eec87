#include "opencl/physical_device.h"

#include <algorithm>
#include <array>
#include <vector>

#include "common/arguments.h"
#include "common/hex.h"
#include "common/source.h"
#include "common/spirv_features.h"

namespace sw::opencl {
namespace {

constexpr cl_uint kNvidia = 0x10DE;
constexpr cl_device_info kComputeCapabilityMajor = 0x4000;  // of cl_nv_device_attribute_query
constexpr cl_device_info kCollectiveFunctions = 0x1068;     // of OpenCL 3.0
constexpr cl_device_info kGenericAddressSpace = 0x1069;
constexpr cl_device_info kUuid = 0x106A;  // of cl_khr_device_uuid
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

bool HasExtension(cl_device_id device, const std::string& name) {
  return (" " + InfoText(device, CL_DEVICE_EXTENSIONS) + " ").find(" " + name + " ") !=
         std::string::npos;
}

const char* Shortcoming(cl_device_id device) {
  if (!IsAtLeast(device, CL_DEVICE_VERSION, "OpenCL 1.2")) return "is older than OpenCL 1.2";
  if (Info<cl_bool>(device, CL_DEVICE_AVAILABLE) == 0) return "is not available";
  if (Info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == 0) return "has no compiler";
  if (!IsAtLeast(device, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2")) return "lacks OpenCL C 1.2";
  if (Info<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == 0) return "is big-endian";
  if (InfoText(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      !HasExtension(device, "cles_khr_int64")) {
    return "has no 64-bit integers";
  }
  // The embedded profile may round towards zero, and do without infinities and NaNs.
  constexpr cl_device_fp_config kIeee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  if ((Info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & kIeee) != kIeee) {
    return "has no IEEE 754 floats";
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

// NVIDIA's exact division has a branch each time, and the option would impose it on the estimates
// inside log and tanh too. Kernels that correct their own quotients are a fifth shorter there.
bool UsesExactDivision(cl_device_id device) {
  const auto float32 = Info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  return (float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0 &&
         Info<cl_uint>(device, CL_DEVICE_VENDOR_ID) != kNvidia;
}

// Without -w some compilers print a count of their warnings.
const char* BuildOptions(cl_device_id device) {
  return UsesExactDivision(device) ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                   : "-cl-std=CL1.2 -w";
}

// 0 unless the compiler is NVIDIA's, which takes inline PTX.
cl_uint ComputeCapability(cl_device_id device) {
  return HasExtension(device, "cl_nv_compiler_options")
             ? Info<cl_uint>(device, kComputeCapabilityMajor)
             : 0;
}

int64_t MaxWorkgroupSize(cl_device_id device, size_t axis = 0) {
  std::vector<size_t> sizes(
      std::max<cl_uint>(Info<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3));
  Check(Cl().clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(size_t),
                             sizes.data(), nullptr),
        "clGetDeviceInfo");
  const auto total = Info<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  return std::clamp<size_t>(std::min(sizes[axis], total), 1, kLargestWorkgroup);
}

// The newest that it lists, or 0.
int64_t SpirvVersion(cl_device_id device) {
  size_t size = 0;
  if (Cl().clCreateProgramWithIL == nullptr ||
      !IsAtLeast(device, CL_DEVICE_VERSION, "OpenCL 2.1") ||
      Info<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) != 64 ||
      Cl().clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, 0, nullptr, &size) != CL_SUCCESS) {
    return 0;
  }
  const std::string listed = InfoText(device, CL_DEVICE_IL_VERSION);
  for (int minor = 9; minor >= 0; --minor) {
    if (listed.find("SPIR-V_1." + std::to_string(minor)) != std::string::npos) {
      return plugin::SpirvVersion(1, minor);
    }
  }
  return 0;
}

// Whether it has what OpenCL 2 requires, and OpenCL 3 left to the device.
bool HasOptional(cl_device_id device, cl_device_info key) {
  return !IsAtLeast(device, CL_DEVICE_VERSION, "OpenCL 3.0") || Info<cl_bool>(device, key) != 0;
}

}  // namespace

std::string PlatformName(cl_platform_id platform) {
  return GetText("clGetPlatformInfo", Cl().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

// An adopted device has plain buffers, which the application's commands can use at any time.
PhysicalDevice::PhysicalDevice(cl_device_id handle, const std::optional<Adoption>& adoption)
    : platform_(Info<cl_platform_id>(handle, CL_DEVICE_PLATFORM)),
      handle_(handle),
      adoption_(adoption),
      sharing_(adoption ? Sharing::kNone : SharingOf(handle)),
      build_options_(BuildOptions(handle)) {
  const std::string description =
      InfoText(handle, CL_DEVICE_NAME) + " (" + PlatformName(platform_) + ")";
  if (const char* shortcoming = Shortcoming(handle)) {
    throw Error(SW_UNAVAILABLE, description + " " + shortcoming);
  }
  // This keys the saved binaries, which keep the options that they were built with.
  const std::string version = InfoText(handle, CL_DRIVER_VERSION) + ", " +
                              InfoText(handle, CL_DEVICE_VERSION) + ", options '" + build_options_ +
                              "'";
  texts_ = {{"description", description},      {"format", SW_FORMAT_OPENCL_C},
            {"native_semaphores", "cl_event"}, {"vendor", InfoText(handle, CL_DEVICE_VENDOR)},
            {"driver_version", version},       {"type", TypeOf(handle)}};
  if (HasExtension(handle, "cl_khr_device_uuid")) {
    texts_["uuid"] = plugin::Hex(Info<std::array<uint8_t, 16>>(handle, kUuid));
  }
  const int64_t workgroup_size = MaxWorkgroupSize(handle);
  const bool int64_atomics = HasExtension(handle, "cl_khr_int64_base_atomics") &&
                             HasExtension(handle, "cl_khr_int64_extended_atomics");
  const auto float32 = Info<cl_device_fp_config>(handle, CL_DEVICE_SINGLE_FP_CONFIG);
  const auto float64 = Info<cl_device_fp_config>(handle, CL_DEVICE_DOUBLE_FP_CONFIG);
  numbers_ = {
      {"preference", 10},
      {"integrated", Info<cl_bool>(handle, CL_DEVICE_HOST_UNIFIED_MEMORY)},
      {"memory_bytes", Info<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_SIZE)},
      {"max_allocation_bytes", Info<cl_ulong>(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE)},
      {"float16_conversions", 1},
      {"compute_units", Info<cl_uint>(handle, CL_DEVICE_MAX_COMPUTE_UNITS)},
      {"max_workgroup_size", workgroup_size},
      {"max_workgroup_count", kMostWorkItems / workgroup_size},
      {"max_local_memory_bytes", Info<cl_ulong>(handle, CL_DEVICE_LOCAL_MEM_SIZE)},
      {"max_argument_bytes", std::min<int64_t>(Info<size_t>(handle, CL_DEVICE_MAX_PARAMETER_SIZE),
                                               plugin::kMostArgumentBytes)},
      {"int8", 1},
      {"int16", 1},
      {"int64", 1},
      {"float64", float64 != 0},
      {"float32_subnormals", (float32 & CL_FP_DENORM) != 0},
      {"float64_subnormals", (float64 & CL_FP_DENORM) != 0},
      {"emulated_fma", (float32 & CL_FP_FMA) == 0},
      {"int64_atomics", int64_atomics},
      {"local_int64_atomics", int64_atomics},
      {"float32_atomic_add", ComputeCapability(handle) >= 2},
      {"float64_atomic_add", ComputeCapability(handle) >= 6},
      {"exact_division", UsesExactDivision(handle)},
      {"host_memory", sharing_ == Sharing::kPointers},
      {"dlpack_device_type", kDlpackOpenCl},
  };
  ReadNativeTraits(workgroup_size);
}

void PhysicalDevice::ReadNativeTraits(int64_t workgroup_size) {
  // A binding at an offset is a sub-buffer, unless it is a pointer.
  const int64_t alignment = sharing_ == Sharing::kPointers
                                ? 1
                                : Info<cl_uint>(handle_, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  const int64_t spirv_version = SpirvVersion(handle_);
  numbers_.insert(
      {{"max_workgroup_size_y", MaxWorkgroupSize(handle_, 1)},
       {"max_workgroup_size_z", MaxWorkgroupSize(handle_, 2)},
       {"max_workgroup_count_y", kMostWorkItems / workgroup_size},
       {"max_workgroup_count_z", kMostWorkItems / workgroup_size},
       {"storage_offset_alignment", alignment},
       {"uniform_offset_alignment", alignment},
       {"max_uniform_binding_bytes", Info<cl_ulong>(handle_, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)},
       {"spirv_version", spirv_version}});
  texts_["native_formats"] = SW_FORMAT_NATIVE_OPENCL_C;
  if (spirv_version == 0) return;
  texts_["native_formats"] += " " SW_FORMAT_NATIVE_SPIRV_KERNEL;
  std::string& features = texts_["spirv_features"];
  features = plugin::KernelSpirvFeatures([&](std::string_view key) { return Query(key) == 1; },
                                         HasExtension(handle_, "cl_khr_fp16"));
  if (HasOptional(handle_, kGenericAddressSpace)) features += " GenericPointer";
  if (HasOptional(handle_, kCollectiveFunctions)) features += " Groups";
  if (HasExtension(handle_, "cl_khr_spirv_no_integer_wrap_decoration")) {
    features += " SPV_KHR_no_integer_wrap_decoration";
  }
}

bool PhysicalDevice::UnderstatesKernelLimits() const {
  return Info<cl_uint>(handle_, CL_DEVICE_VENDOR_ID) == kNvidia;
}

uint32_t PhysicalDevice::MaxConstantArguments() const {
  return Info<cl_uint>(handle_, CL_DEVICE_MAX_CONSTANT_ARGS);
}

std::optional<int64_t> PhysicalDevice::Query(std::string_view key) const {
  const auto found = numbers_.find(key);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

const char* PhysicalDevice::QueryString(std::string_view key) const {
  const auto found = texts_.find(key);
  return found == texts_.end() ? nullptr : found->second.c_str();
}

}  // namespace sw::opencl
