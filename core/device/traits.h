// What a driver says of one of its devices, read once.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/base/atomic_features.h"
#include "core/base/dtype.h"
#include "stridewise/plugin.h"

namespace sw {

class Device;

// What it offers to users' native kernels. The fields are the keys of plugin.h.
struct NativeTraits {
  struct Buffers {
    int64_t offset_alignment;
    int64_t max_binding_bytes;
  };

  std::string formats;
  std::string spirv_features;
  uint32_t spirv_version;  // 0 if it takes none
  bool scalar_block_layout;
  std::array<int64_t, 3> max_workgroup_size;
  std::array<int64_t, 3> max_workgroup_count;
  Buffers storage;
  Buffers uniform;
};

// "1.4", from the word in a module's header.
inline std::string SpirvVersionName(uint32_t version) {
  return std::to_string((version >> 16) & 0xFF) + "." + std::to_string((version >> 8) & 0xFF);
}

struct DeviceTraits {
  // Fails if the driver does not answer a required key.
  static DeviceTraits Query(const sw_driver_table& driver, uint32_t index, Device* owner);

  bool Supports(DType type) const;
  // Whether its kernels run as host functions.
  bool is_host() const { return format == SW_FORMAT_HOST; }
  // Whether a kernel may read memory in a branch that no work-item takes; see clamp_indexes.h.
  bool speculates_loads() const { return format == SW_FORMAT_SPIRV_VULKAN && type == "cpu"; }
  DType DefaultFloat() const { return float64 ? DType::kFloat64 : DType::kFloat32; }
  DType DefaultInteger() const { return int64 ? DType::kInt64 : DType::kInt32; }

  std::string description;
  std::string format;
  std::string vendor;
  std::string driver_version;
  std::string type;
  std::string uuid;
  std::string native_semaphores;
  std::string matrix_tiles;

  int64_t memory_bytes;
  int64_t max_allocation_bytes;
  int64_t compute_units;
  int64_t max_workgroup_size;
  // The largest workgroup that the library may choose. WithFittingWorkgroups lowers it in a copy.
  int64_t workgroup_budget;
  int64_t max_workgroup_count;
  int64_t max_local_memory_bytes;
  int64_t max_argument_bytes;
  int64_t subgroup_size;  // 0 unless it is known
  int32_t compute_capability;
  int32_t dlpack_device_type;
  int32_t dlpack_device_id;
  int64_t dlpack_stream;  // 0 if it has none
  int64_t preference;     // among the drivers of one GPU; the highest is the best

  bool integrated;
  bool int8;
  bool int16;
  bool int64;
  bool float64;
  bool float_controls;
  bool float32_subnormals;
  bool float64_subnormals;
  bool denorm_preserve;
  bool emulated_fma;
  bool cuts_loops;
  bool exact_division;
  bool float16_conversions;
  bool subgroup_shuffle;
  bool host_memory;
  bool synchronous;
  AtomicFeatures global_atomics;
  AtomicFeatures local_atomics;
  NativeTraits native;

  // For what must consult the driver while it adds to a graph.
  Device* owner;
};

}  // namespace sw
