#include "vulkan/physical_device.h"

#include <algorithm>

#include "common/hex.h"
#include "common/source.h"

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

bool Has(const Extensions& extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](const VkExtensionProperties& extension) {
    return extension.extensionName == name;
  });
}

// Only vendors' extensions tell.
uint32_t CountComputeUnits(const InstanceApi& api, VkPhysicalDevice device,
                           const Extensions& extensions) {
  if (Has(extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return GetProperties<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               api, device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  }
  if (Has(extensions, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
    return GetProperties<VkPhysicalDeviceShaderCoreProperties2AMD>(
               api, device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  }
  return 0;
}

}  // namespace

PhysicalDevice::PhysicalDevice(const InstanceApi& api, VkPhysicalDevice handle) : handle_(handle) {
  api.vkGetPhysicalDeviceProperties(handle, &properties_);
  if (properties_.apiVersion < VK_API_VERSION_1_2) {
    Reject("has Vulkan " + VersionName(properties_.apiVersion) + ", but 1.2 or later is needed");
  }
  api.vkGetPhysicalDeviceMemoryProperties(handle, &memory_);
  const Extensions extensions = Enumerate<VkExtensionProperties>(
      "vkEnumerateDeviceExtensionProperties", [&](uint32_t* count, VkExtensionProperties* items) {
        return api.vkEnumerateDeviceExtensionProperties(handle_, nullptr, count, items);
      });
  ReadFeatures(api, extensions);
  ReadProperties(api, extensions);
  ChooseQueueFamily(api);
}

void PhysicalDevice::Reject(const std::string& reason) const {
  throw Error(SW_UNAVAILABLE, std::string(properties_.deviceName) + " " + reason);
}

void PhysicalDevice::ReadFeatures(const InstanceApi& api, const Extensions& extensions) {
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT floats{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceVulkan12Features v12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = Has(extensions, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME) ? &floats : nullptr};
  VkPhysicalDeviceVulkan11Features v11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &v12};
  VkPhysicalDeviceVulkan13Features v13{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .pNext = &v11};
  VkPhysicalDeviceFeatures2 v10{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                .pNext = &v11};
  if (properties_.apiVersion >= VK_API_VERSION_1_3) v10.pNext = &v13;
  api.vkGetPhysicalDeviceFeatures2(handle_, &v10);
  if (v12.bufferDeviceAddress == VK_FALSE) Reject("lacks the feature bufferDeviceAddress");
  if (v12.timelineSemaphore == VK_FALSE) Reject("lacks the feature timelineSemaphore");
  types_ = {.int8 = v12.shaderInt8 == VK_TRUE && v12.storageBuffer8BitAccess == VK_TRUE,
            .int16 = v10.features.shaderInt16 == VK_TRUE && v11.storageBuffer16BitAccess == VK_TRUE,
            .int64 = v10.features.shaderInt64 == VK_TRUE,
            .float64 = v10.features.shaderFloat64 == VK_TRUE};
  native_ = {.float16 = v12.shaderFloat16 == VK_TRUE,
             .scalar_block_layout = v12.scalarBlockLayout == VK_TRUE,
             .subgroup_extended_types = v12.shaderSubgroupExtendedTypes == VK_TRUE,
             .subgroup_dynamic_broadcast = v12.subgroupBroadcastDynamicId == VK_TRUE,
             .zeroed_shared_memory = v13.shaderZeroInitializeWorkgroupMemory == VK_TRUE};
  buffer_atomics_ = {.int64 = v12.shaderBufferInt64Atomics == VK_TRUE,
                     .float32_add = floats.shaderBufferFloat32AtomicAdd == VK_TRUE,
                     .float64_add = floats.shaderBufferFloat64AtomicAdd == VK_TRUE,
                     .float32 = floats.shaderBufferFloat32Atomics == VK_TRUE,
                     .float64 = floats.shaderBufferFloat64Atomics == VK_TRUE};
  shared_atomics_ = {.int64 = v12.shaderSharedInt64Atomics == VK_TRUE,
                     .float32_add = floats.shaderSharedFloat32AtomicAdd == VK_TRUE,
                     .float64_add = floats.shaderSharedFloat64AtomicAdd == VK_TRUE,
                     .float32 = floats.shaderSharedFloat32Atomics == VK_TRUE,
                     .float64 = floats.shaderSharedFloat64Atomics == VK_TRUE};
}

void PhysicalDevice::ReadProperties(const InstanceApi& api, const Extensions& extensions) {
  const auto v11 = GetProperties<VkPhysicalDeviceVulkan11Properties>(
      api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  max_allocation_bytes_ = std::min(v11.maxMemoryAllocationSize, MemoryBytes());
  if (properties_.apiVersion >= VK_API_VERSION_1_3) {
    const auto v13 = GetProperties<VkPhysicalDeviceVulkan13Properties>(
        api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES);
    max_allocation_bytes_ = std::min(max_allocation_bytes_, v13.maxBufferSize);
  }

  const auto v12 = GetProperties<VkPhysicalDeviceVulkan12Properties>(
      api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  // This keys the saved pipeline caches. Vulkan ignores one that does not fit without saying so,
  // and it would never be replaced.
  driver_version_ = std::string(v12.driverName) + " " + v12.driverInfo + ", device " +
                    plugin::Hex(properties_.deviceID, 4) + ", binary format " +
                    plugin::Hex(properties_.pipelineCacheUUID);
  float_controls_ = v12.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE &&
                    (v12.shaderSignedZeroInfNanPreserveFloat64 == VK_TRUE || !types_.float64);

  spirv_features_ = SpirvFeatures(v11);
  compute_units_ = CountComputeUnits(api, handle_, extensions);
  if (Has(extensions, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) {
    import_alignment_ =
        GetProperties<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
            api, handle_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT)
            .minImportedHostPointerAlignment;
  }
}

// Only what CreateDevice enables.
std::string PhysicalDevice::SpirvFeatures(const VkPhysicalDeviceVulkan11Properties& v11) const {
  std::string names =
      "Matrix Shader PhysicalStorageBufferAddresses SPV_KHR_8bit_storage SPV_KHR_16bit_storage "
      "SPV_KHR_float_controls SPV_KHR_no_integer_wrap_decoration SPV_KHR_physical_storage_buffer "
      "SPV_KHR_storage_buffer_storage_class";
  const auto add = [&](bool is_offered, const char* more) {
    if (is_offered) names.append(" ").append(more);
  };
  add(types_.int8, "Int8 StorageBuffer8BitAccess");
  add(types_.int16, "Int16 StorageBuffer16BitAccess");
  add(types_.int64, "Int64");
  add(types_.float64, "Float64");
  add(native_.float16, "Float16");
  add(float_controls_, "SignedZeroInfNanPreserve");
  // One capability covers both kinds of memory.
  add(buffer_atomics_.int64 && shared_atomics_.int64, "Int64Atomics");
  add(buffer_atomics_.float32_add && shared_atomics_.float32_add, "AtomicFloat32AddEXT");
  add(buffer_atomics_.float64_add && shared_atomics_.float64_add, "AtomicFloat64AddEXT");
  add(buffer_atomics_.adds_floats(), "SPV_EXT_shader_atomic_float_add");
  const auto add_subgroup = [&](VkSubgroupFeatureFlags operation, const char* name) {
    add((v11.subgroupSupportedOperations & operation) != 0, name);
  };
  add_subgroup(VK_SUBGROUP_FEATURE_BASIC_BIT, "GroupNonUniform");
  add_subgroup(VK_SUBGROUP_FEATURE_VOTE_BIT, "GroupNonUniformVote");
  add_subgroup(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "GroupNonUniformArithmetic");
  add_subgroup(VK_SUBGROUP_FEATURE_BALLOT_BIT, "GroupNonUniformBallot");
  add_subgroup(VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "GroupNonUniformShuffle");
  add_subgroup(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT, "GroupNonUniformShuffleRelative");
  add_subgroup(VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "GroupNonUniformClustered");
  add_subgroup(VK_SUBGROUP_FEATURE_QUAD_BIT, "GroupNonUniformQuad");
  // No capability stands for these features.
  add(buffer_atomics_.float32, "shaderBufferFloat32Atomics");
  add(buffer_atomics_.float64, "shaderBufferFloat64Atomics");
  add(shared_atomics_.float32, "shaderSharedFloat32Atomics");
  add(shared_atomics_.float64, "shaderSharedFloat64Atomics");
  add(native_.subgroup_extended_types, "shaderSubgroupExtendedTypes");
  add(native_.subgroup_dynamic_broadcast, "subgroupBroadcastDynamicId");
  add(native_.zeroed_shared_memory, "shaderZeroInitializeWorkgroupMemory");
  return names;
}

// A family without graphics is best: its work does not wait behind the desktop's.
void PhysicalDevice::ChooseQueueFamily(const InstanceApi& api) {
  uint32_t count = 0;
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle_, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle_, &count, families.data());
  for (uint32_t i = 0; i < count; ++i) {
    if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) continue;
    queue_family_ = i;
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
  if (key == "memory_bytes") return MemoryBytes();
  if (key == "max_allocation_bytes") return max_allocation_bytes_;
  if (key == "compute_units" && compute_units_ != 0) return compute_units_;
  if (key == "max_workgroup_size") {
    return std::min(limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupInvocations);
  }
  if (key == "max_workgroup_count") return limits.maxComputeWorkGroupCount[0];
  if (key == "max_local_memory_bytes") return limits.maxComputeSharedMemorySize;
  if (key == "max_argument_bytes") return limits.maxPushConstantsSize;
  if (key == "int8") return types_.int8;
  if (key == "int16") return types_.int16;
  if (key == "int64") return types_.int64;
  if (key == "float64") return types_.float64;
  if (key == "int64_atomics") return buffer_atomics_.int64;
  if (key == "float32_atomic_add") return buffer_atomics_.float32_add;
  if (key == "float64_atomic_add") return buffer_atomics_.float64_add;
  if (key == "local_int64_atomics") return shared_atomics_.int64;
  if (key == "local_float32_atomic_add") return shared_atomics_.float32_add;
  if (key == "local_float64_atomic_add") return shared_atomics_.float64_add;
  if (key == "float_controls") return float_controls_;
  if (key == "host_memory" || key == "synchronous") return 0;
  if (key == "dlpack_device_type") return kDlpackVulkan;
  return QueryNative(key);
}

std::optional<int64_t> PhysicalDevice::QueryNative(std::string_view key) const {
  const VkPhysicalDeviceLimits& limits = properties_.limits;
  if (key == "spirv_version") {
    return plugin::SpirvVersion(1, properties_.apiVersion >= VK_API_VERSION_1_3 ? 6 : 5);
  }
  if (key == "scalar_block_layout") return native_.scalar_block_layout;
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
  if (key == "spirv_features") return spirv_features_.c_str();
  if (key == "vendor") return VendorName(properties_.vendorID);
  if (key == "driver_version") return driver_version_.c_str();
  if (key == "type") return TypeName(type());
  return nullptr;
}

}  // namespace sw::vulkan
