// The optional features and extensions of Vulkan that the driver can use. One table relates them
// to Vulkan's structs: to ask a device, to enable them, and to see what an application enabled.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "vulkan/api.h"

namespace sw::vulkan {

// The extensions that a physical device, the loader or a layer has.
class Extensions {
 public:
  Extensions(const InstanceApi& api, VkPhysicalDevice device);
  // Those for instances. A layer that is missing has none, and null means the loader.
  Extensions(PFN_vkGetInstanceProcAddr find, const char* layer);

  bool Has(std::string_view name) const;

 private:
  std::vector<VkExtensionProperties> extensions_;
};

struct Features {
  // All that a device of that Vulkan version has, and that is safe to enable.
  static Features Offered(const InstanceApi& api, VkPhysicalDevice device, uint32_t version,
                          const Extensions& extensions);
  static Features EnabledBy(const VkDeviceCreateInfo& info);

  // Whether kernels can compute with the type, and load and store it.
  bool has_int8() const { return int8 && storage8; }
  bool has_int16() const { return int16 && storage16; }

  // Required.
  bool device_address = false;
  bool timeline_semaphore = false;

  bool int8 = false;
  bool int16 = false;
  bool int64 = false;
  bool float16 = false;
  bool float64 = false;
  bool bfloat16 = false;
  bool storage8 = false;
  bool storage16 = false;
  bool scalar_block_layout = false;
  bool zeroed_shared_memory = false;
  bool memory_model = false;
  bool memory_model_device_scope = false;

  // Atomics. For floats, those without "add" are load, store and exchange.
  bool buffer_int64 = false;
  bool buffer_float32 = false;
  bool buffer_float64 = false;
  bool buffer_float32_add = false;
  bool buffer_float64_add = false;
  bool shared_int64 = false;
  bool shared_float32 = false;
  bool shared_float64 = false;
  bool shared_float32_add = false;
  bool shared_float64_add = false;

  bool full_subgroups = false;
  bool subgroup_size_control = false;
  bool subgroup_extended_types = false;
  bool subgroup_dynamic_broadcast = false;

  // Cooperative matrices.
  bool matrices = false;
  bool matrix_bfloat16 = false;
  bool matrix_workgroup_scope = false;
  bool matrix_flexible_dimensions = false;
  bool matrix_reductions = false;
  bool matrix_conversions = false;
  bool matrix_per_element = false;
  bool matrix_tensor_addressing = false;
  bool matrix_block_loads = false;

  // Extensions that have no feature struct.
  bool host_import = false;
  bool fd_export = false;
  bool portability_subset = false;  // of no use, but a device that has it must be given it
};

// Whether the application is known to use Vulkan 1.3 or later.
bool UsesVulkan13(const VkDeviceCreateInfo& info);

// The structs and extensions that enable some features.
class FeatureChain {
 public:
  explicit FeatureChain(const Features& features);
  FeatureChain(const FeatureChain&) = delete;
  FeatureChain& operator=(const FeatureChain&) = delete;

  VkPhysicalDeviceFeatures2* head() { return &head_; }
  const std::vector<const char*>& extensions() const { return extensions_; }

 private:
  void* FindOrAdd(VkStructureType type, size_t size);

  VkPhysicalDeviceFeatures2 head_{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  std::deque<std::vector<std::byte>> structs_;
  std::vector<const char*> extensions_;
};

}  // namespace sw::vulkan
