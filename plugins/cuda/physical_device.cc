#include "cuda/physical_device.h"

#include "common/hex.h"
#include "cuda/memory.h"

namespace sw::cuda {
namespace {

// The keys that are one value of CUdevice_attribute each.
constexpr auto kAttributes = std::to_array<std::pair<std::string_view, int>>({
    {"max_workgroup_size", 1},
    {"max_workgroup_size_y", 3},
    {"max_workgroup_size_z", 4},
    {"max_workgroup_count", 5},
    {"max_workgroup_count_y", 6},
    {"max_workgroup_count_z", 7},
    {"max_local_memory_bytes", 8},
    {"subgroup_size", 10},
    {"compute_units", 16},
    {"integrated", 18},
});
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

// exact_division is left out, since kernels that refine the GPU's estimates have fewer branches.
constexpr auto kAlwaysTrue = std::to_array<std::string_view>(
    {"int8", "int16", "int64", "float64", "int64_atomics", "local_int64_atomics",
     "float32_atomic_add", "local_float32_atomic_add", "float16_conversions", "float32_subnormals",
     "float64_subnormals", "subgroup_shuffle"});

constexpr int64_t kMostParameterBytes = 4096;

}  // namespace

PhysicalDevice::PhysicalDevice(const Api& api, int ordinal, const std::optional<Adoption>& adoption)
    : ordinal_(ordinal), adoption_(adoption) {
  SW_CUDA_CALL(api, cuDeviceGet, &handle_, ordinal);
  const auto attribute = [&](int number) {
    int value = 0;
    SW_CUDA_CALL(api, cuDeviceGetAttribute, &value, number, handle_);
    return value;
  };
  capability_ = (10 * attribute(kCapabilityMajor)) + attribute(kCapabilityMinor);

  std::array<char, 256> name{};
  SW_CUDA_CALL(api, cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, handle_);
  name_ = name.data();
  std::array<uint8_t, 16> uuid{};
  SW_CUDA_CALL(api, cuDeviceGetUuid, uuid.data(), handle_);
  uuid_ = plugin::Hex(uuid);
  int version = 0;
  SW_CUDA_CALL(api, cuDriverGetVersion, &version);
  driver_version_ = "CUDA " + std::to_string(version / 1000) + "." +
                    std::to_string(version % 1000 / 10) + ", sm_" + std::to_string(capability_);

  size_t bytes = 0;
  SW_CUDA_CALL(api, cuDeviceTotalMem, &bytes, handle_);
  numbers_ = {{"preference", 40},
              {"memory_bytes", bytes},
              {"max_allocation_bytes", bytes},
              {"max_argument_bytes", kMostParameterBytes},
              {"compute_capability", capability_},
              {"float64_atomic_add", capability_ >= 60},
              {"local_float64_atomic_add", capability_ >= 60},
              {"dlpack_device_type", Memory::kForeignDlpackType},
              {"dlpack_device_id", ordinal},
              {"dlpack_stream", reinterpret_cast<intptr_t>(shared_stream())}};
  for (const auto& [key, number] : kAttributes) numbers_.emplace_back(key, attribute(number));
  for (const std::string_view key : kAlwaysTrue) numbers_.emplace_back(key, 1);
}

Stream PhysicalDevice::shared_stream() const {
  const bool has_own = adoption_ && adoption_->stream != nullptr;
  return has_own ? adoption_->stream : reinterpret_cast<Stream>(kLegacyStream);
}

std::optional<int64_t> PhysicalDevice::Query(std::string_view key) const {
  for (const auto& [name, value] : numbers_) {
    if (name == key) return value;
  }
  return std::nullopt;
}

const char* PhysicalDevice::QueryString(std::string_view key) const {
  if (key == "description") return name_.c_str();
  if (key == "format") return SW_FORMAT_PTX;
  if (key == "native_formats") return SW_FORMAT_NATIVE_PTX " " SW_FORMAT_NATIVE_CUBIN;
  if (key == "native_semaphores") return "CUevent";
  if (key == "vendor") return "NVIDIA";
  if (key == "driver_version") return driver_version_.c_str();
  if (key == "uuid") return uuid_.c_str();
  if (key == "type") return "gpu";
  if (key == "matrix_tiles" && capability_ >= 70) {
    return capability_ >= 80 ? "float16:float32:16x16x16 bfloat16:float32:16x16x16"
                             : "float16:float32:16x16x16";
  }
  return nullptr;
}

}  // namespace sw::cuda
