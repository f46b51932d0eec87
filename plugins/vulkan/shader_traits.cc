#include "vulkan/shader_traits.h"

namespace sw::vulkan {

std::string SpirvFeatures(const Features& features, VkSubgroupFeatureFlags subgroup_operations,
                          bool float_controls) {
  std::string names =
      "Matrix Shader PhysicalStorageBufferAddresses SPV_KHR_8bit_storage SPV_KHR_16bit_storage "
      "SPV_KHR_float_controls SPV_KHR_no_integer_wrap_decoration SPV_KHR_physical_storage_buffer "
      "SPV_KHR_storage_buffer_storage_class";
  const auto add = [&](bool is_offered, const char* more) {
    if (is_offered) names.append(" ").append(more);
  };
  add(features.int8, "Int8");
  add(features.storage8, "StorageBuffer8BitAccess");
  add(features.int16, "Int16");
  add(features.storage16, "StorageBuffer16BitAccess");
  add(features.int64, "Int64");
  add(features.float64, "Float64");
  add(features.float16, "Float16");
  add(features.bfloat16, "BFloat16TypeKHR SPV_KHR_bfloat16");
  add(float_controls, "SignedZeroInfNanPreserve");
  add(features.memory_model,
      "VulkanMemoryModel VulkanMemoryModelDeviceScope SPV_KHR_vulkan_memory_model");
  // One capability covers both kinds of memory.
  add(features.buffer_int64 && features.shared_int64, "Int64Atomics");
  add(features.buffer_float32_add && features.shared_float32_add, "AtomicFloat32AddEXT");
  add(features.buffer_float64_add && features.shared_float64_add, "AtomicFloat64AddEXT");
  add(features.buffer_float32_add || features.buffer_float64_add,
      "SPV_EXT_shader_atomic_float_add");

  const auto add_subgroup = [&](VkSubgroupFeatureFlags operation, const char* name) {
    add((subgroup_operations & operation) != 0, name);
  };
  add_subgroup(VK_SUBGROUP_FEATURE_BASIC_BIT, "GroupNonUniform");
  add_subgroup(VK_SUBGROUP_FEATURE_VOTE_BIT, "GroupNonUniformVote");
  add_subgroup(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "GroupNonUniformArithmetic");
  add_subgroup(VK_SUBGROUP_FEATURE_BALLOT_BIT, "GroupNonUniformBallot");
  add_subgroup(VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "GroupNonUniformShuffle");
  add_subgroup(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT, "GroupNonUniformShuffleRelative");
  add_subgroup(VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "GroupNonUniformClustered");
  add_subgroup(VK_SUBGROUP_FEATURE_QUAD_BIT, "GroupNonUniformQuad");

  add(features.matrices, "CooperativeMatrixKHR SPV_KHR_cooperative_matrix");
  add(features.matrix_bfloat16, "BFloat16CooperativeMatrixKHR");
  add(features.matrix_reductions, "CooperativeMatrixReductionsNV");
  add(features.matrix_conversions, "CooperativeMatrixConversionsNV");
  add(features.matrix_per_element, "CooperativeMatrixPerElementOperationsNV");
  add(features.matrix_block_loads, "CooperativeMatrixBlockLoadsNV");
  add(features.matrix_tensor_addressing,
      "CooperativeMatrixTensorAddressingNV TensorAddressingNV SPV_NV_tensor_addressing");
  add(features.matrix_reductions || features.matrix_conversions || features.matrix_per_element ||
          features.matrix_block_loads || features.matrix_tensor_addressing,
      "SPV_NV_cooperative_matrix2");

  // No capability stands for these features.
  add(features.buffer_float32, "shaderBufferFloat32Atomics");
  add(features.buffer_float64, "shaderBufferFloat64Atomics");
  add(features.shared_float32, "shaderSharedFloat32Atomics");
  add(features.shared_float64, "shaderSharedFloat64Atomics");
  add(features.subgroup_extended_types, "shaderSubgroupExtendedTypes");
  add(features.subgroup_dynamic_broadcast, "subgroupBroadcastDynamicId");
  add(features.zeroed_shared_memory, "shaderZeroInitializeWorkgroupMemory");
  add(features.matrix_workgroup_scope, "cooperativeMatrixWorkgroupScope");
  add(features.matrix_flexible_dimensions, "cooperativeMatrixFlexibleDimensions");
  return names;
}

#ifdef VK_KHR_cooperative_matrix

namespace {

// Null unless kernels can use the type.
const char* TypeName(VkComponentTypeKHR type, const Features& features) {
  const auto name_if = [](bool is_usable, const char* name) { return is_usable ? name : nullptr; };
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR:
      return name_if(features.float16 && features.storage16, "float16");
#ifdef VK_KHR_shader_bfloat16
    case VK_COMPONENT_TYPE_BFLOAT16_KHR:
      return name_if(features.bfloat16 && features.matrix_bfloat16 && features.storage16,
                     "bfloat16");
#endif
    case VK_COMPONENT_TYPE_FLOAT32_KHR: return "float32";
    case VK_COMPONENT_TYPE_FLOAT64_KHR: return name_if(features.float64, "float64");
    case VK_COMPONENT_TYPE_SINT8_KHR: return name_if(features.has_int8(), "int8");
    case VK_COMPONENT_TYPE_UINT8_KHR: return name_if(features.has_int8(), "uint8");
    case VK_COMPONENT_TYPE_SINT32_KHR: return "int32";
    case VK_COMPONENT_TYPE_UINT32_KHR: return "uint32";
    default: return nullptr;
  }
}

}  // namespace

std::string MatrixTiles(const InstanceApi& api, VkPhysicalDevice device, const Features& features) {
  // Before SPIR-V 1.6, a module with matrices needs a pipeline with full subgroups.
  if (!features.matrices || !features.memory_model || !features.full_subgroups) return "";
  constexpr const char* kCall = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
  const auto get = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
      api.vkGetInstanceProcAddr(api.instance, kCall));
  if (get == nullptr) return "";
  using Tile = VkCooperativeMatrixPropertiesKHR;
  const auto tiles = Enumerate<Tile>(kCall, [&](uint32_t* count, Tile* items) {
    for (uint32_t i = 0; items != nullptr && i < *count; ++i) {
      items[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    }
    return get(device, count, items);
  });
  std::string names;
  for (const Tile& tile : tiles) {
    const char* factor = TypeName(tile.AType, features);
    const char* sum = TypeName(tile.CType, features);
    if (factor == nullptr || sum == nullptr || tile.BType != tile.AType ||
        tile.ResultType != tile.CType || tile.scope != VK_SCOPE_SUBGROUP_KHR ||
        tile.saturatingAccumulation == VK_TRUE) {
      continue;
    }
    names.append(names.empty() ? "" : " ").append(factor).append(":").append(sum);
    names += ":" + std::to_string(tile.MSize) + "x" + std::to_string(tile.NSize) + "x" +
             std::to_string(tile.KSize);
  }
  return names;
}

#else

std::string MatrixTiles(const InstanceApi& /*api*/, VkPhysicalDevice /*device*/,
                        const Features& /*features*/) {
  return "";
}

#endif

}  // namespace sw::vulkan
