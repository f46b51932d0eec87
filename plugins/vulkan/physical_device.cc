#include "vulkan/physical_device.h"

#include <algorithm>

#include "common/hex.h"
#include "common/source.h"
#include "vulkan/shader_traits.h"

namespace sw::vulkan {
namespace {

constexpr int64_t kDlpackVulkan = 7;  // kDLVulkan

const char* VendorName(uint32_t id) {
  switch (id) {
    case 0x1002: return "AMD";
    case 0x1010: return "Imagination";
    case 0x106B: return "Apple";
    case 0x10DE: return "NVIDIA";
    case 0x13B5: return "Arm";
    case 0x5143: return "Qualcomm";
    case 0x8086: return "Intel";
    case VK_VENDOR_ID_MESA: return "Mesa";
    default: return nullptr;
  }
}

const char* TypeName(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return "cpu";
  return type == VK_PHYSICAL_DEVICE_TYPE_OTHER ? "other" : "gpu";
}

// One struct of extended properties, which the device must know.
template <typename Properties>
Properties GetProperties(const InstanceApi& api, VkPhysicalDevice device, VkStructureType type) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in
  Properties properties{.sType = type};
  VkPhysicalDeviceProperties2 head{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                   .pNext = &properties};
  api.vkGetPhysicalDeviceProperties2(device, &head);
  return properties;
}

// Without a block of its own for each buffer, that is.
bool CanShare(const InstanceApi& api, VkPhysicalDevice device,
              VkExternalMemoryHandleTypeFlagBits handle, VkExternalMemoryFeatureFlags direction) {
  const VkPhysicalDeviceExternalBufferInfo info{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
      .usage = kDeviceBufferUsage,
      .handleType = handle};
  VkExternalBufferProperties properties{.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
  api.vkGetPhysicalDeviceExternalBufferProperties(device, &info, &properties);
  const auto abilities = properties.externalMemoryProperties.externalMemoryFeatures;
  return (abilities & direction) != 0 &&
         (abilities & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) == 0;
}

// The least size that the largest workgroup can have, since it leaves each work-item the most
// registers: 32 of RADV's 32 to 64, and 16 of ANV's 8 to 32. 0 if there is none to choose.
uint32_t ChooseSubgroupSize(const VkPhysicalDeviceSubgroupSizeControlProperties& sizes,
                            const VkPhysicalDeviceLimits& limits) {
  if ((sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return 0;
  for (uint64_t size = sizes.minSubgroupSize; size <= sizes.maxSubgroupSize; size *= 2) {
    if (size * sizes.maxComputeWorkgroupSubgroups >= limits.maxComputeWorkGroupInvocations) {
      return static_cast<uint32_t>(size);
    }
  }
  return 0;
}

// Older versions of lavapipe end all of a shader's loops once they have run 65,535 times in all.
// Those may give 0.0.1 as their driverVersion, so the text is compared.
bool CutsLoops(const VkPhysicalDeviceVulkan12Properties& driver) {
  return driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE &&
         std::string_view(driver.driverInfo) < "Mesa 26.2";
}

// Only vendors' extensions tell.
uint32_t CountComputeUnits(const InstanceApi& api, VkPhysicalDevice device,
                           const Extensions& extensions) {
  if (extensions.Has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return GetProperties<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               api, device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  }
  if (extensions.Has(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
    return GetProperties<VkPhysicalDeviceShaderCoreProperties2AMD>(
               api, device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  }
  return 0;
}

}  // namespace

PhysicalDevice::PhysicalDevice(const InstanceApi& api, VkPhysicalDevice handle) : handle_(handle) {
  Read(api);
}

PhysicalDevice::PhysicalDevice(const Adoption& adoption)
    : handle_(adoption.physical_device), adoption_(adoption) {
  Read(adoption.api);
}

void PhysicalDevice::Read(const InstanceApi& api) {
  api.vkGetPhysicalDeviceProperties(handle_, &properties_);
  version_ = std::min(properties_.apiVersion, adoption_ ? adoption_->version : VK_API_VERSION_1_3);
  if (version_ < VK_API_VERSION_1_2) {
    Reject("has Vulkan " + VersionName(version_) + ", but 1.2 or later is needed");
  }
  api.vkGetPhysicalDeviceMemoryProperties(handle_, &memory_);
  const Extensions extensions(api, handle_);
  features_ =
      adoption_ ? adoption_->features : Features::Offered(api, handle_, version_, extensions);
  features_.fd_export =
      features_.fd_export && CanShare(api, handle_, VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT,
                                      VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT);
  features_.host_import =
      features_.host_import &&
      CanShare(api, handle_, VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
               VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT);
  CheckFeatures();
  ReadProperties(api, extensions);
  ChooseQueueFamily(api);
}

void PhysicalDevice::Reject(const std::string& reason) const {
  throw Error(adoption_ ? SW_UNSUPPORTED : SW_UNAVAILABLE,
              std::string(properties_.deviceName) + " " + reason);
}

void PhysicalDevice::CheckFeatures() const {
  const std::string lacks = adoption_ ? "was created without the feature " : "lacks the feature ";
  if (!features_.device_address) Reject(lacks + "bufferDeviceAddress");
  if (!features_.timeline_semaphore) Reject(lacks + "timelineSemaphore");
  if (features_.memory_model && !features_.memory_model_device_scope) {
    Reject(lacks + "vulkanMemoryModelDeviceScope, which atomics need beside vulkanMemoryModel");
  }
}

void PhysicalDevice::ReadProperties(const InstanceApi& api, const Extensions& extensions) {
  const auto v11 = GetProperties<VkPhysicalDeviceVulkan11Properties>(
      api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  max_allocation_bytes_ = std::min(v11.maxMemoryAllocationSize, MemoryBytes());
  // The limit binds also an application that asked for an older version.
  if (version_ >= VK_API_VERSION_1_3 || extensions.Has(VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) {
    const auto buffers = GetProperties<VkPhysicalDeviceMaintenance4Properties>(
        api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    max_allocation_bytes_ = std::min(max_allocation_bytes_, buffers.maxBufferSize);
  }
  // Unless a pipeline can ask for full subgroups, any of them may have idle lanes.
  if (features_.full_subgroups) {
    const auto sizes = GetProperties<VkPhysicalDeviceSubgroupSizeControlProperties>(
        api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    max_subgroup_size_ = sizes.maxSubgroupSize;
    subgroup_sizes_vary_ = sizes.minSubgroupSize != sizes.maxSubgroupSize;
    if (!subgroup_sizes_vary_) {
      subgroup_size_ = sizes.minSubgroupSize;
    } else if (features_.subgroup_size_control) {
      subgroup_size_ = ChooseSubgroupSize(sizes, properties_.limits);
    }
  }
  // Kernels shuffle integers of every width.
  subgroup_shuffle_ = (v11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0 &&
                      features_.subgroup_extended_types;
  uuid_ = plugin::Hex(v11.deviceUUID);

  const auto v12 = GetProperties<VkPhysicalDeviceVulkan12Properties>(
      api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  // This keys the saved pipeline caches. Vulkan ignores one that does not fit without saying so,
  // and it would never be replaced.
  driver_version_ = std::string(v12.driverName) + " " + v12.driverInfo + ", device " +
                    plugin::Hex(properties_.deviceID, 4) + ", binary format " +
                    plugin::Hex(properties_.pipelineCacheUUID);
  cuts_loops_ = CutsLoops(v12);
  // Only CUDA imports our memory, and exportable memory is slower on RADV and ANV.
  if (v12.driverID != VK_DRIVER_ID_NVIDIA_PROPRIETARY) features_.fd_export = false;
  float_controls_ = v12.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE &&
                    (v12.shaderSignedZeroInfNanPreserveFloat64 == VK_TRUE || !features_.float64);
  denorm_preserve_ = v12.shaderDenormPreserveFloat32 == VK_TRUE &&
                     (v12.shaderDenormPreserveFloat64 == VK_TRUE || !features_.float64);
  float16_conversions_ =
      features_.float16 && v12.shaderDenormPreserveFloat16 == VK_TRUE &&
      v12.shaderRoundingModeRTEFloat16 == VK_TRUE &&
      v12.shaderSignedZeroInfNanPreserveFloat16 == VK_TRUE &&
      v12.denormBehaviorIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL &&
      v12.roundingModeIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;

  spirv_features_ = SpirvFeatures(features_, v11.subgroupSupportedOperations, float_controls_);
  matrix_tiles_ = MatrixTiles(api, handle_, features_);
  compute_units_ = CountComputeUnits(api, handle_, extensions);
  if (features_.host_import) {
    import_alignment_ =
        GetProperties<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
            api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT)
            .minImportedHostPointerAlignment;
  }
}

// A family without graphics is best: its work does not wait behind the desktop's.
void PhysicalDevice::ChooseQueueFamily(const InstanceApi& api) {
  uint32_t count = 0;
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle_, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle_, &count, families.data());
  if (adoption_) {
    queue_family_ = adoption_->queue_family;
    queue_count_ = 1;
    if (queue_family_ < count && (families[queue_family_].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) {
      timestamp_bits_ = families[queue_family_].timestampValidBits;
      return;
    }
    Reject("cannot compute in the queue family " + std::to_string(queue_family_));
  }
  for (uint32_t i = 0; i < count; ++i) {
    if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) continue;
    queue_family_ = i;
    timestamp_bits_ = families[i].timestampValidBits;
    queue_count_ = families[i].queueCount;
    if ((families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0) break;
  }
  if (queue_count_ == 0) Reject("has no compute queue");
}

uint64_t PhysicalDevice::MemoryBytes() const {
  uint64_t largest = 0;
  for (uint32_t i = 0; i < memory_.memoryHeapCount; ++i) {
    const VkMemoryHeap& heap = memory_.memoryHeaps[i];
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) largest = std::max(largest, heap.size);
  }
  return largest;
}

std::optional<int64_t> PhysicalDevice::Query(std::string_view key) const {
  const VkPhysicalDeviceLimits& limits = properties_.limits;
  if (key == "preference") return 30;
  if (key == "integrated") return type() == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  if (key == "memory_bytes") return MemoryBytes();
  if (key == "max_allocation_bytes") return max_allocation_bytes_;
  if (key == "compute_units" && compute_units_ != 0) return compute_units_;
  if (key == "max_workgroup_size") {
    return std::min(limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupInvocations);
  }
  if (key == "max_workgroup_count") return limits.maxComputeWorkGroupCount[0];
  if (key == "max_local_memory_bytes") return limits.maxComputeSharedMemorySize;
  if (key == "max_argument_bytes") return limits.maxPushConstantsSize;
  if (key == "int8") return features_.has_int8();
  if (key == "int16") return features_.has_int16();
  if (key == "int64") return features_.int64;
  if (key == "float64") return features_.float64;
  if (key == "int64_atomics") return features_.buffer_int64;
  if (key == "float32_atomic_add") return features_.buffer_float32_add;
  if (key == "float64_atomic_add") return features_.buffer_float64_add;
  if (key == "local_int64_atomics") return features_.shared_int64;
  if (key == "local_float32_atomic_add") return features_.shared_float32_add;
  if (key == "local_float64_atomic_add") return features_.shared_float64_add;
  if (key == "float_controls") return float_controls_;
  if (key == "float16_conversions") return float16_conversions_;
  if (key == "cuts_loops") return cuts_loops_;
  if (key == "denorm_preserve" || key == "float32_subnormals") return denorm_preserve_;
  // NVIDIA's float64 instructions have no mode that flushes.
  if (key == "float64_subnormals") return denorm_preserve_ || properties_.vendorID == 0x10DE;
  if (key == "subgroup_shuffle") return subgroup_shuffle_;
  if (key == "subgroup_size" && subgroup_size_ != 0) return subgroup_size_;
  if (key == "host_memory" || key == "synchronous") return 0;
  if (key == "dlpack_device_type") return kDlpackVulkan;
  return QueryNative(key);
}

std::optional<int64_t> PhysicalDevice::QueryNative(std::string_view key) const {
  const VkPhysicalDeviceLimits& limits = properties_.limits;
  if (key == "spirv_version") {
    return plugin::SpirvVersion(1, version_ >= VK_API_VERSION_1_3 ? 6 : 5);
  }
  if (key == "scalar_block_layout") return features_.scalar_block_layout;
  if (key == "max_workgroup_size_y") return limits.maxComputeWorkGroupSize[1];
  if (key == "max_workgroup_size_z") return limits.maxComputeWorkGroupSize[2];
  if (key == "max_workgroup_count_y") return limits.maxComputeWorkGroupCount[1];
  if (key == "max_workgroup_count_z") return limits.maxComputeWorkGroupCount[2];
  if (key == "storage_offset_alignment") return limits.minStorageBufferOffsetAlignment;
  if (key == "uniform_offset_alignment") return limits.minUniformBufferOffsetAlignment;
  if (key == "max_storage_binding_bytes") return limits.maxStorageBufferRange;
  if (key == "max_uniform_binding_bytes") return limits.maxUniformBufferRange;
  return std::nullopt;
}

const char* PhysicalDevice::QueryString(std::string_view key) const {
  if (key == "description") return properties_.deviceName;
  if (key == "format") return SW_FORMAT_SPIRV_VULKAN;
  if (key == "native_formats") return SW_FORMAT_NATIVE_SPIRV_SHADER;
  if (key == "native_semaphores") return "VkSemaphore";
  if (key == "spirv_features") return spirv_features_.c_str();
  if (key == "matrix_tiles") return matrix_tiles_.c_str();
  if (key == "uuid") return uuid_.c_str();
  if (key == "vendor") return VendorName(properties_.vendorID);
  if (key == "driver_version") return driver_version_.c_str();
  if (key == "type") return TypeName(type());
  return nullptr;
}

}  // namespace sw::vulkan
