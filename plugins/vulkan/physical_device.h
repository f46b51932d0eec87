// What a Vulkan device can do, learned without starting it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "vulkan/api.h"

namespace sw::vulkan {

// The optional types that kernels can compute with, load and store.
struct OptionalTypes {
  bool int8 = false;
  bool int16 = false;
  bool int64 = false;
  bool float64 = false;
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
  const VkPhysicalDeviceMemoryProperties& memory() const { return memory_; }
  uint32_t queue_family() const { return queue_family_; }
  uint32_t queue_count() const { return queue_count_; }
  // What the address and size of imported host memory must be multiples of; 0 if there is no
  // import.
  uint64_t import_alignment() const { return import_alignment_; }

 private:
  [[noreturn]] void Reject(const std::string& reason) const;
  void ReadFeatures(const InstanceApi& api);
  void ReadProperties(const InstanceApi& api);
  void ChooseQueueFamily(const InstanceApi& api);
  uint64_t MemoryBytes() const;

  VkPhysicalDevice handle_;
  VkPhysicalDeviceProperties properties_{};
  VkPhysicalDeviceMemoryProperties memory_{};
  OptionalTypes types_;
  bool float_controls_ = false;
  uint64_t max_allocation_bytes_ = 0;
  uint64_t import_alignment_ = 0;
  uint32_t compute_units_ = 0;  // 0 if unknown
  uint32_t queue_family_ = 0;
  uint32_t queue_count_ = 0;
  std::string driver_version_;
};

}  // namespace sw::vulkan
