// What differs between vendors: the driver's identity, and the sizes of subgroups.

#include <algorithm>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <unordered_map>

#include "tests/plugins/vulkan/layer/layer.h"

namespace sw::test_layer {
namespace {

struct SubgroupLimits {
  uint32_t least;
  uint32_t greatest;
  uint32_t most_per_workgroup;
};

std::optional<SubgroupLimits> PretendedSubgroups() {
  if (Pretends("anv")) return SubgroupLimits{8, 32, 64};
  if (Pretends("simd8")) return SubgroupLimits{8, 32, UINT32_MAX};
  if (Pretends("radv")) return SubgroupLimits{32, 64, UINT32_MAX};
  return std::nullopt;
}

struct Shader {
  bool uses_subgroups = false;
  bool uses_matrices = false;
};

std::unordered_map<VkShaderModule, Shader>& Shaders() {
  static auto* const shaders = new std::unordered_map<VkShaderModule, Shader>();
  return *shaders;
}

template <typename Properties>
void PretendSubgroups(Properties* sizes) {
  const auto limits = PretendedSubgroups();
  if (!limits || sizes == nullptr) return;
  sizes->minSubgroupSize = limits->least;
  sizes->maxSubgroupSize = limits->greatest;
  sizes->maxComputeWorkgroupSubgroups = limits->most_per_workgroup;
  sizes->requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* head) {
  SW_NEXT(vkGetPhysicalDeviceProperties2)(device, head);
  auto* v12 = FindStruct<VkPhysicalDeviceVulkan12Properties>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  if (v12 != nullptr && Pretends("nvidia")) v12->driverID = VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  if (v12 != nullptr && Pretends("mesa-22")) std::ranges::copy("Mesa 22.3.6", v12->driverInfo);
  PretendSubgroups(FindStruct<VkPhysicalDeviceSubgroupSizeControlProperties>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES));
  PretendSubgroups(FindStruct<VkPhysicalDeviceVulkan13Properties>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES));
}

VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo* info,
                            const VkAllocationCallbacks* allocator, VkShaderModule* out) {
  Shader shader;
  const std::span words(info->pCode, info->codeSize / sizeof(uint32_t));
  for (size_t i = 5; (words[i] & spv::OpCodeMask) == spv::OpCapability; i += 2) {
    const uint32_t capability = words[i + 1];
    shader.uses_matrices |= capability == spv::CapabilityCooperativeMatrixKHR;
    shader.uses_subgroups |= capability >= spv::CapabilityGroupNonUniform &&
                             capability <= spv::CapabilityGroupNonUniformQuad;
  }
  const std::vector<uint32_t> code =
      Pretends("mesa-22") ? LimitLoops(words) : std::vector(words.begin(), words.end());
  VkShaderModuleCreateInfo changed = *info;
  changed.pCode = code.data();
  changed.codeSize = code.size() * sizeof(uint32_t);
  const VkResult result = SW_NEXT(vkCreateShaderModule)(device, &changed, allocator, out);
  const std::scoped_lock lock(Mutex());
  if (result == VK_SUCCESS) Shaders()[*out] = shader;
  return result;
}

// Counts the pipeline, and says whether its subgroups have a size that the code can rely on.
bool CheckSubgroups(const VkPipelineShaderStageCreateInfo& stage, const SubgroupLimits& limits) {
  const std::scoped_lock lock(Mutex());
  const Shader& shader = Shaders().at(stage.module);
  if (shader.uses_matrices) ++vulkan_layer.matrix_pipelines;
  const auto* pinned = FindStruct<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  if (pinned == nullptr) return !shader.uses_subgroups && !shader.uses_matrices;
  ++vulkan_layer.pinned_pipelines;
  vulkan_layer.pinned_size = pinned->requiredSubgroupSize;
  return (stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) != 0 &&
         pinned->requiredSubgroupSize >= limits.least &&
         pinned->requiredSubgroupSize <= limits.greatest;
}

VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkComputePipelineCreateInfo* infos,
                                const VkAllocationCallbacks* allocator, VkPipeline* out) {
  const auto limits = PretendedSubgroups();
  std::vector changed(infos, infos + count);
  for (VkComputePipelineCreateInfo& info : changed) {
    if (!limits) break;
    if (!CheckSubgroups(info.stage, *limits)) return VK_ERROR_UNKNOWN;
    info.stage.pNext = nullptr;  // lavapipe has only one size
  }
  return SW_NEXT(vkCreateComputePipelines)(device, cache, count, changed.data(), allocator, out);
}

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info,
                        const VkAllocationCallbacks* allocator, VkDeviceMemory* out) {
  if (FindStruct<VkExportMemoryAllocateInfo>(
          info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) != nullptr) {
    const std::scoped_lock lock(Mutex());
    ++vulkan_layer.exportable_blocks;
  }
  return SW_NEXT(vkAllocateMemory)(device, info, allocator, out);
}

}  // namespace

PFN_vkVoidFunction FindVendorFunction(std::string_view name) {
  SW_INTERCEPT(GetPhysicalDeviceProperties2);
  SW_INTERCEPT(CreateShaderModule);
  SW_INTERCEPT(CreateComputePipelines);
  SW_INTERCEPT(AllocateMemory);
  return nullptr;
}

}  // namespace sw::test_layer
