#include "core/device/traits.h"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "core/base/error.h"

namespace sw {

DeviceTraits DeviceTraits::Query(const sw_driver_table& driver, uint32_t index, Device* owner) {
  const auto missing = [&](const char* key) {
    Fail(SW_UNAVAILABLE, driver.name, ": the driver does not answer the required key ", key);
  };
  const auto text = [&](const char* key, const char* fallback = nullptr) -> std::string {
    const char* value = driver.device_query_string(driver.self, index, key);
    if (value == nullptr && fallback == nullptr) missing(key);
    return value != nullptr ? value : fallback;
  };
  const auto number = [&](const char* key, std::optional<int64_t> fallback = {}) {
    int64_t value = 0;
    if (driver.device_query(driver.self, index, key, &value) != 0 && value > 0) return value;
    if (!fallback) missing(key);
    return fallback.value_or(0);
  };
  // A driver that states no limit has none that a kernel could reach.
  constexpr int64_t kUnlimited = std::numeric_limits<int32_t>::max();
  constexpr int64_t kAnySize = std::numeric_limits<int64_t>::max();
  const auto limit = [&](const char* key) { return std::min(number(key, kUnlimited), kUnlimited); };
  const auto flag = [&](const char* key) { return number(key, 0) != 0; };

  return {
      .description = text("description"),
      .format = text("format"),
      .vendor = text("vendor", ""),
      .driver_version = text("driver_version", ""),
      .type = text("type", "other"),
      .uuid = text("uuid", ""),
      .native_semaphores = text("native_semaphores", ""),
      .matrix_tiles = text("matrix_tiles", ""),
      .memory_bytes = number("memory_bytes"),
      .max_allocation_bytes = number("max_allocation_bytes"),
      .compute_units = number("compute_units", 1),
      .max_workgroup_size = limit("max_workgroup_size"),
      .workgroup_budget = limit("max_workgroup_size"),
      .max_workgroup_count = limit("max_workgroup_count"),
      .max_local_memory_bytes = number("max_local_memory_bytes", 0),
      .max_argument_bytes = limit("max_argument_bytes"),
      .subgroup_size = number("subgroup_size", 0),
      .compute_capability = static_cast<int32_t>(number("compute_capability", 0)),
      .dlpack_device_type = static_cast<int32_t>(number("dlpack_device_type", kDLExtDev)),
      .dlpack_device_id = static_cast<int32_t>(number("dlpack_device_id", 0)),
      .dlpack_stream = number("dlpack_stream", 0),
      .preference = number("preference", 0),
      .integrated = flag("integrated"),
      .int8 = flag("int8"),
      .int16 = flag("int16"),
      .int64 = flag("int64"),
      // Its math works on the bits as integers.
      .float64 = flag("float64") && flag("int64"),
      .float_controls = flag("float_controls"),
      .float32_subnormals = flag("float32_subnormals"),
      .float64_subnormals = flag("float64_subnormals"),
      .denorm_preserve = flag("denorm_preserve"),
      .emulated_fma = flag("emulated_fma"),
      .cuts_loops = flag("cuts_loops"),
      .exact_division = flag("exact_division"),
      .float16_conversions = flag("float16_conversions"),
      .subgroup_shuffle = flag("subgroup_shuffle"),
      .host_memory = flag("host_memory"),
      .synchronous = flag("synchronous"),
      .global_atomics = {.int64 = flag("int64_atomics"),
                         .float32_add = flag("float32_atomic_add"),
                         .float64_add = flag("float64_atomic_add")},
      .local_atomics = {.int64 = flag("local_int64_atomics"),
                        .float32_add = flag("local_float32_atomic_add"),
                        .float64_add = flag("local_float64_atomic_add")},
      .native = {.formats = text("native_formats", ""),
                 .spirv_features = text("spirv_features", ""),
                 .spirv_version = static_cast<uint32_t>(number("spirv_version", 0)),
                 .scalar_block_layout = flag("scalar_block_layout"),
                 .max_workgroup_size = {limit("max_workgroup_size"), limit("max_workgroup_size_y"),
                                        limit("max_workgroup_size_z")},
                 .max_workgroup_count = {limit("max_workgroup_count"),
                                         limit("max_workgroup_count_y"),
                                         limit("max_workgroup_count_z")},
                 .storage = {number("storage_offset_alignment", 1),
                             number("max_storage_binding_bytes", kAnySize)},
                 .uniform = {number("uniform_offset_alignment", 1),
                             number("max_uniform_binding_bytes", kAnySize)}},
      .owner = owner,
  };
}

bool DeviceTraits::Supports(DType type) const {
  if (type == DType::kFloat64) return float64;
  if (!IsInteger(type)) return true;
  switch (Bits(type)) {
    case 8: return int8;
    case 16: return int16;
    case 64: return int64;
    default: return true;
  }
}

}  // namespace sw
