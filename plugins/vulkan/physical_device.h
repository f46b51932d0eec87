// What a Vulkan device can do, learned without starting it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vulkan/api.h"

namespace sw::vulkan {

using Extensions = std::vector<VkExtensionProperties>;

// The optional types that kernels can compute with, load and store.
struct OptionalTypes {
  bool int8 = false;
  bool int16 = false;
  bool int64 = false;
  bool float64 = false;
};

// The optional atomics on one kind of memory.
struct OptionalAtomics {
  bool int64 = false;
  bool float32_add = false;
  bool float64_add = false;
  // Load, store and exchange.
  bool float32 = false;
  bool float64 = false;

  bool adds_floats() const { return float32_add || float64_add; }
  bool has_floats() const { return adds_floats() || float32 || float64; }
};

// The features that only native kernels use.
struct NativeFeatures {
  bool float16 = false;
  bool scalar_block_layout = false;
  bool subgroup_extended_types = false;
  bool subgroup_dynamic_broadcast = false;
  bool zeroed_shared_memory = false;
};

class PhysicalDevice {
 public:
  // Throws the device's name and the reason if the driver cannot use it.
  PhysicalDevice(const InstanceApi& api, VkPhysicalDevice handle);

  // The keys of device_query and device_query_string.
  std::optional<int64_t> Query(std::string_view key) const;
  const char* QueryString(std::string_view key) const;

  VkPhysicalDevice handle() const { return handle_; }
  VkPhysicalDeviceType type() const { return properties_.deviceType; }
  const OptionalTypes& types() const { return types_; }
  const OptionalAtomics& buffer_atomics() const { return buffer_atomics_; }
  const OptionalAtomics& shared_atomics() const { return shared_atomics_; }
  const NativeFeatures& native() const { return native_; }
  const VkPhysicalDeviceLimits& limits() const { return properties_.limits; }
  const VkPhysicalDeviceMemoryProperties& memory() const { return memory_; }
  uint32_t queue_family() const { return queue_family_; }
  uint32_t queue_count() const { return queue_count_; }
  // What the address and size of imported host memory must be multiples of; 0 if there is no
  // import.
  uint64_t import_alignment() const { return import_alignment_; }

 private:
  [[noreturn]] void Reject(const std::string& reason) const;
  void ReadFeatures(const InstanceApi& api, const Extensions& extensions);
  void ReadProperties(const InstanceApi& api, const Extensions& extensions);
  void ChooseQueueFamily(const InstanceApi& api);
  uint64_t MemoryBytes() const;
  std::string SpirvFeatures(const VkPhysicalDeviceVulkan11Properties& v11) const;
  std::optional<int64_t> QueryNative(std::string_view key) const;

  VkPhysicalDevice handle_;
  VkPhysicalDeviceProperties properties_{};
  VkPhysicalDeviceMemoryProperties memory_{};
  OptionalTypes types_;
  OptionalAtomics buffer_atomics_;
  OptionalAtomics shared_atomics_;
  NativeFeatures native_;
  bool float_controls_ = false;
  uint64_t max_allocation_bytes_ = 0;
  uint64_t import_alignment_ = 0;
  uint32_t compute_units_ = 0;  // 0 if unknown
  uint32_t queue_family_ = 0;
  uint32_t queue_count_ = 0;
  std::string driver_version_;
  std::string spirv_features_;
};

}  // namespace sw::vulkan
