// What a Level Zero device offers, read once and without starting it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "common/adoption.h"
#include "level_zero/api.h"

namespace sw::level_zero {

inline constexpr uint64_t kFourGib = uint64_t{1} << 32;

// An application's own context, and its queue there.
struct Adoption {
  ze_context_handle_t context;
  ze_command_queue_handle_t queue;
  uint32_t group;
  plugin::ApplicationLock lock;
};

class PhysicalDevice {
 public:
  // Throws the reason if the device cannot run our kernels.
  PhysicalDevice(const Api& api, ze_driver_handle_t driver, ze_device_handle_t handle,
                 const std::optional<Adoption>& adoption = {});

  ze_driver_handle_t driver() const { return driver_; }
  ze_device_handle_t handle() const { return handle_; }
  const std::optional<Adoption>& adoption() const { return adoption_; }
  bool is_integrated() const {
    return (properties_.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0;
  }

  // The ordinals of the queue group that does everything, and of one that only copies.
  uint32_t compute_group() const { return compute_group_; }
  std::optional<uint32_t> copy_group() const { return copy_group_; }

  // The ordinal of the largest of the device's memories.
  uint32_t memory_ordinal() const { return memory_ordinal_; }
  uint64_t memory_bytes() const { return memory_bytes_; }
  // Whether the device works in the host's memory, so that the host can reach arrays in place.
  bool shares_memory() const { return shares_memory_; }
  uint64_t max_allocation_bytes() const {
    return can_relax_limits_ ? memory_bytes_ : std::min(memory_bytes_, properties_.maxMemAllocSize);
  }
  bool NeedsRelaxedLimits(uint64_t size) const {
    return can_relax_limits_ && size >= properties_.maxMemAllocSize;
  }
  const char* BuildFlags() const;

  // As device_query and device_query_string.
  std::optional<int64_t> Query(std::string_view key) const;
  const char* QueryString(std::string_view key) const;

 private:
  [[noreturn]] void Reject(const std::string& reason) const;
  void ChooseQueueGroups(const Api& api);
  void ReadMemory(const Api& api);
  void ReadDriver(const Api& api);
  std::string SpirvFeatures() const;

  ze_driver_handle_t driver_;
  ze_device_handle_t handle_;
  std::optional<Adoption> adoption_;
  ze_device_properties_t properties_{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                     .type = ZE_DEVICE_TYPE_GPU};
  ze_device_compute_properties_t compute_{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  ze_device_module_properties_t modules_{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  ze_float_atomic_ext_properties_t float_atomics_{
      .stype = ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES};
  uint32_t compute_group_ = 0;
  std::optional<uint32_t> copy_group_;
  uint32_t memory_ordinal_ = 0;
  uint64_t memory_bytes_ = 0;
  bool shares_memory_ = false;
  bool can_relax_limits_ = false;
  std::string driver_version_;
  std::string uuid_;
  std::string spirv_features_;
};

}  // namespace sw::level_zero
