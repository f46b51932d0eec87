// What a Vulkan device can do, learned without starting it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vulkan/adoption.h"
#include "vulkan/api.h"
#include "vulkan/features.h"

namespace sw::vulkan {

// Of the buffers that kernels use.
constexpr VkBufferUsageFlags kDeviceBufferUsage =
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
    VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

class PhysicalDevice {
 public:
  // Both throw the device's name and the reason if the driver cannot use it.
  PhysicalDevice(const InstanceApi& api, VkPhysicalDevice handle);
  explicit PhysicalDevice(const Adoption& adoption);

  // The keys of device_query and device_query_string.
  std::optional<int64_t> Query(std::string_view key) const;
  const char* QueryString(std::string_view key) const;

  VkPhysicalDevice handle() const { return handle_; }
  VkPhysicalDeviceType type() const { return properties_.deviceType; }
  const std::optional<Adoption>& adoption() const { return adoption_; }
  // Those that are enabled, or will be.
  const Features& features() const { return features_; }
  const VkPhysicalDeviceLimits& limits() const { return properties_.limits; }
  const VkPhysicalDeviceMemoryProperties& memory() const { return memory_; }
  uint32_t queue_family() const { return queue_family_; }
  uint32_t queue_count() const { return queue_count_; }
  uint32_t timestamp_bits() const { return timestamp_bits_; }
  // What the address and size of imported host memory must be multiples of; 0 if there is no
  // import.
  uint64_t import_alignment() const { return import_alignment_; }
  // Whether device memory can be exported as an opaque fd; see Device::MakeExportable.
  bool exports_memory() const { return features_.fd_export; }
  // Both are 0 unless a pipeline can ask for full subgroups, and the first also if sizes vary and a
  // pipeline cannot choose one.
  uint32_t subgroup_size() const { return subgroup_size_; }
  uint32_t max_subgroup_size() const { return max_subgroup_size_; }
  // Whether subgroup_size holds only for the pipelines that ask for it.
  bool subgroup_sizes_vary() const { return subgroup_sizes_vary_; }

 private:
  [[noreturn]] void Reject(const std::string& reason) const;
  void Read(const InstanceApi& api);
  void CheckFeatures() const;
  void ReadProperties(const InstanceApi& api, const Extensions& extensions);
  void ChooseQueueFamily(const InstanceApi& api);
  uint64_t MemoryBytes() const;
  std::optional<int64_t> QueryNative(std::string_view key) const;

  VkPhysicalDevice handle_;
  std::optional<Adoption> adoption_;
  VkPhysicalDeviceProperties properties_{};
  VkPhysicalDeviceMemoryProperties memory_{};
  Features features_;
  uint32_t version_ = 0;  // of Vulkan, as far as it may be used
  bool float_controls_ = false;
  bool denorm_preserve_ = false;
  bool subgroup_shuffle_ = false;
  bool float16_conversions_ = false;
  bool subgroup_sizes_vary_ = false;
  bool cuts_loops_ = false;
  uint32_t subgroup_size_ = 0;
  uint32_t max_subgroup_size_ = 0;
  uint64_t max_allocation_bytes_ = 0;
  uint64_t import_alignment_ = 0;
  uint32_t compute_units_ = 0;  // 0 if unknown
  uint32_t queue_family_ = 0;
  uint32_t queue_count_ = 0;
  uint32_t timestamp_bits_ = 0;
  std::string driver_version_;
  std::string uuid_;
  std::string spirv_features_;
  std::string matrix_tiles_;
};

}  // namespace sw::vulkan
