#include "vulkan/features.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace sw::vulkan {
namespace {

// Where one of Vulkan's structs has a feature.
struct Field {
  bool Features::* feature;
  VkStructureType type;
  size_t struct_size;
  size_t offset;
  const char* extension;  // that brings the struct, if any
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define SW_FIELD(feature, Struct, TYPE, member, extension)                                         \
  {&Features::feature, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, sizeof(VkPhysicalDevice##Struct), \
   offsetof(VkPhysicalDevice##Struct, member), extension}
#define SW_1_0(feature, member) SW_FIELD(feature, Features2, FEATURES_2, features.member, nullptr)
#define SW_1_N(minor, feature, member) \
  SW_FIELD(feature, Vulkan1##minor##Features, VULKAN_1_##minor##_FEATURES, member, nullptr)
#define SW_ATOMIC(feature, member)                                                          \
  SW_FIELD(feature, ShaderAtomicFloatFeaturesEXT, SHADER_ATOMIC_FLOAT_FEATURES_EXT, member, \
           VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)
#define SW_BFLOAT(feature, member)                                                   \
  SW_FIELD(feature, ShaderBfloat16FeaturesKHR, SHADER_BFLOAT16_FEATURES_KHR, member, \
           VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME)
#define SW_MATRIX_2(feature, member)                                                        \
  SW_FIELD(feature, CooperativeMatrix2FeaturesNV, COOPERATIVE_MATRIX_2_FEATURES_NV, member, \
           VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME)
#define SW_ALIAS(feature, Struct, TYPE, member) \
  SW_FIELD(feature, Struct##Features, TYPE##_FEATURES, member, nullptr)
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(*-avoid-c-arrays): the count depends on the headers.
constexpr Field kFields[] = {
    SW_1_0(int16, shaderInt16),
    SW_1_0(int64, shaderInt64),
    SW_1_0(float64, shaderFloat64),
    SW_1_N(1, storage16, storageBuffer16BitAccess),
    SW_1_N(2, device_address, bufferDeviceAddress),
    SW_1_N(2, timeline_semaphore, timelineSemaphore),
    SW_1_N(2, int8, shaderInt8),
    SW_1_N(2, float16, shaderFloat16),
    SW_1_N(2, storage8, storageBuffer8BitAccess),
    SW_1_N(2, scalar_block_layout, scalarBlockLayout),
    SW_1_N(2, memory_model, vulkanMemoryModel),
    SW_1_N(2, memory_model_device_scope, vulkanMemoryModelDeviceScope),
    SW_1_N(2, buffer_int64, shaderBufferInt64Atomics),
    SW_1_N(2, shared_int64, shaderSharedInt64Atomics),
    SW_1_N(2, subgroup_extended_types, shaderSubgroupExtendedTypes),
    SW_1_N(2, subgroup_dynamic_broadcast, subgroupBroadcastDynamicId),
    SW_1_N(3, zeroed_shared_memory, shaderZeroInitializeWorkgroupMemory),
    SW_1_N(3, full_subgroups, computeFullSubgroups),
    SW_1_N(3, subgroup_size_control, subgroupSizeControl),
    SW_ATOMIC(buffer_float32, shaderBufferFloat32Atomics),
    SW_ATOMIC(buffer_float64, shaderBufferFloat64Atomics),
    SW_ATOMIC(buffer_float32_add, shaderBufferFloat32AtomicAdd),
    SW_ATOMIC(buffer_float64_add, shaderBufferFloat64AtomicAdd),
    SW_ATOMIC(shared_float32, shaderSharedFloat32Atomics),
    SW_ATOMIC(shared_float64, shaderSharedFloat64Atomics),
    SW_ATOMIC(shared_float32_add, shaderSharedFloat32AtomicAdd),
    SW_ATOMIC(shared_float64_add, shaderSharedFloat64AtomicAdd),
#ifdef VK_KHR_cooperative_matrix
    SW_FIELD(matrices, CooperativeMatrixFeaturesKHR, COOPERATIVE_MATRIX_FEATURES_KHR,
             cooperativeMatrix, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME),
#endif
#ifdef VK_KHR_shader_bfloat16
    SW_BFLOAT(bfloat16, shaderBFloat16Type),
    SW_BFLOAT(matrix_bfloat16, shaderBFloat16CooperativeMatrix),
#endif
#ifdef VK_NV_cooperative_matrix2
    SW_MATRIX_2(matrix_workgroup_scope, cooperativeMatrixWorkgroupScope),
    SW_MATRIX_2(matrix_flexible_dimensions, cooperativeMatrixFlexibleDimensions),
    SW_MATRIX_2(matrix_reductions, cooperativeMatrixReductions),
    SW_MATRIX_2(matrix_conversions, cooperativeMatrixConversions),
    SW_MATRIX_2(matrix_per_element, cooperativeMatrixPerElementOperations),
    SW_MATRIX_2(matrix_tensor_addressing, cooperativeMatrixTensorAddressing),
    SW_MATRIX_2(matrix_block_loads, cooperativeMatrixBlockLoads),
#endif
};

// The small structs that an application may use instead of a version's.
constexpr Field kAliases[] = {
    SW_ALIAS(storage16, 16BitStorage, 16BIT_STORAGE, storageBuffer16BitAccess),
    SW_ALIAS(device_address, BufferDeviceAddress, BUFFER_DEVICE_ADDRESS, bufferDeviceAddress),
    SW_ALIAS(timeline_semaphore, TimelineSemaphore, TIMELINE_SEMAPHORE, timelineSemaphore),
    SW_ALIAS(int8, ShaderFloat16Int8, SHADER_FLOAT16_INT8, shaderInt8),
    SW_ALIAS(float16, ShaderFloat16Int8, SHADER_FLOAT16_INT8, shaderFloat16),
    SW_ALIAS(storage8, 8BitStorage, 8BIT_STORAGE, storageBuffer8BitAccess),
    SW_ALIAS(scalar_block_layout, ScalarBlockLayout, SCALAR_BLOCK_LAYOUT, scalarBlockLayout),
    SW_ALIAS(memory_model, VulkanMemoryModel, VULKAN_MEMORY_MODEL, vulkanMemoryModel),
    SW_ALIAS(memory_model_device_scope, VulkanMemoryModel, VULKAN_MEMORY_MODEL,
             vulkanMemoryModelDeviceScope),
    SW_ALIAS(buffer_int64, ShaderAtomicInt64, SHADER_ATOMIC_INT64, shaderBufferInt64Atomics),
    SW_ALIAS(shared_int64, ShaderAtomicInt64, SHADER_ATOMIC_INT64, shaderSharedInt64Atomics),
    SW_ALIAS(subgroup_extended_types, ShaderSubgroupExtendedTypes, SHADER_SUBGROUP_EXTENDED_TYPES,
             shaderSubgroupExtendedTypes),
    SW_ALIAS(zeroed_shared_memory, ZeroInitializeWorkgroupMemory, ZERO_INITIALIZE_WORKGROUP_MEMORY,
             shaderZeroInitializeWorkgroupMemory),
    SW_ALIAS(full_subgroups, SubgroupSizeControl, SUBGROUP_SIZE_CONTROL, computeFullSubgroups),
    SW_ALIAS(subgroup_size_control, SubgroupSizeControl, SUBGROUP_SIZE_CONTROL,
             subgroupSizeControl),
};

struct PlainExtension {
  bool Features::* feature;
  const char* name;
};

constexpr PlainExtension kPlainExtensions[] = {
    {&Features::host_import, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME},
    {&Features::fd_export, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME},
    {&Features::portability_subset, "VK_KHR_portability_subset"},
};
// NOLINTEND(*-avoid-c-arrays)

// The struct of that type in a chain, or null.
const void* FindStruct(const void* chain, VkStructureType type) {
  while (chain != nullptr) {
    VkBaseInStructure head{};
    std::memcpy(&head, chain, sizeof head);
    if (head.sType == type) break;
    chain = head.pNext;
  }
  return chain;
}

bool IsSet(const void* chain, const Field& field) {
  const auto* bytes = static_cast<const std::byte*>(FindStruct(chain, field.type));
  VkBool32 value = VK_FALSE;
  if (bytes != nullptr) std::memcpy(&value, bytes + field.offset, sizeof value);
  return value != VK_FALSE;
}

bool Enables(const VkDeviceCreateInfo& info, std::string_view extension) {
  const char* const* names = info.ppEnabledExtensionNames;
  return std::find(names, names + info.enabledExtensionCount, extension) !=
         names + info.enabledExtensionCount;
}

}  // namespace

Extensions::Extensions(const InstanceApi& api, VkPhysicalDevice device)
    : extensions_(Enumerate<VkExtensionProperties>(
          "vkEnumerateDeviceExtensionProperties",
          [&](uint32_t* count, VkExtensionProperties* items) {
            return api.vkEnumerateDeviceExtensionProperties(device, nullptr, count, items);
          })) {}

Extensions::Extensions(PFN_vkGetInstanceProcAddr find, const char* layer) {
  const auto list = SW_VULKAN_FIND(find, VK_NULL_HANDLE, vkEnumerateInstanceExtensionProperties);
  extensions_ = Enumerate<VkExtensionProperties>(
      "vkEnumerateInstanceExtensionProperties", [&](uint32_t* count, VkExtensionProperties* items) {
        const VkResult result = list(layer, count, items);
        if (result != VK_ERROR_LAYER_NOT_PRESENT) return result;
        *count = 0;
        return VK_SUCCESS;
      });
}

bool Extensions::Has(std::string_view name) const {
  return std::ranges::any_of(extensions_, [&](const VkExtensionProperties& extension) {
    return extension.extensionName == name;
  });
}

Features Features::Offered(const InstanceApi& api, VkPhysicalDevice device, uint32_t version,
                           const Extensions& extensions) {
  // First those whose structs the device knows.
  Features features;
  for (const Field& field : kFields) {
    const bool is_too_new = field.type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES &&
                            version < VK_API_VERSION_1_3;
    features.*field.feature =
        field.extension != nullptr ? extensions.Has(field.extension) : !is_too_new;
  }
  FeatureChain chain(features);
  api.vkGetPhysicalDeviceFeatures2(device, chain.head());
  for (const Field& field : kFields) features.*field.feature = IsSet(chain.head(), field);
  for (const auto& [feature, name] : kPlainExtensions) features.*feature = extensions.Has(name);
  // Alone it would forbid the scope of our atomics, also in modules of the older memory model.
  if (!features.memory_model_device_scope) features.memory_model = false;
  return features;
}

Features Features::EnabledBy(const VkDeviceCreateInfo& info) {
  // Only one of the two ways to give Vulkan 1.0's features may be used.
  VkPhysicalDeviceFeatures2 head{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                 .pNext = const_cast<void*>(info.pNext)};
  const void* chain = info.pNext;
  if (info.pEnabledFeatures != nullptr) {
    head.features = *info.pEnabledFeatures;
    chain = &head;
  }
  Features features;
  for (const Field& field : kFields) {
    features.*field.feature =
        IsSet(chain, field) && (field.extension == nullptr || Enables(info, field.extension));
  }
  for (const Field& field : kAliases) features.*field.feature |= IsSet(chain, field);
  for (const auto& [feature, name] : kPlainExtensions) features.*feature = Enables(info, name);
  return features;
}

bool UsesVulkan13(const VkDeviceCreateInfo& info) {
  return FindStruct(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES) != nullptr;
}

FeatureChain::FeatureChain(const Features& features) {
  for (const Field& field : kFields) {
    if (!(features.*field.feature)) continue;
    if (field.extension != nullptr && FindStruct(&head_, field.type) == nullptr) {
      extensions_.push_back(field.extension);
    }
    constexpr VkBool32 kTrue = VK_TRUE;
    auto* bytes = static_cast<std::byte*>(FindOrAdd(field.type, field.struct_size));
    std::memcpy(bytes + field.offset, &kTrue, sizeof kTrue);
  }
  for (const auto& [feature, name] : kPlainExtensions) {
    if (features.*feature) extensions_.push_back(name);
  }
}

void* FeatureChain::FindOrAdd(VkStructureType type, size_t size) {
  if (const void* found = FindStruct(&head_, type)) return const_cast<void*>(found);
  const VkBaseOutStructure start{type, static_cast<VkBaseOutStructure*>(head_.pNext)};
  head_.pNext = structs_.emplace_back(size).data();
  std::memcpy(head_.pNext, &start, sizeof start);
  return head_.pNext;
}

}  // namespace sw::vulkan
