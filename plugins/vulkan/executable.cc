#include "vulkan/executable.h"

#include <algorithm>

#include "common/source.h"

namespace sw::vulkan {
namespace {

// Empty if the vendor's driver keeps nothing but the header there, as Mesa's lavapipe does.
std::vector<std::byte> CacheData(const Device& device, VkPipelineCache cache) {
  const auto get = device.api().vkGetPipelineCacheData;
  size_t size = 0;
  if (get(device.handle(), cache, &size, nullptr) != VK_SUCCESS ||
      size <= sizeof(VkPipelineCacheHeaderVersionOne)) {
    return {};
  }
  std::vector<std::byte> data(size);
  if (get(device.handle(), cache, &size, data.data()) != VK_SUCCESS) return {};
  data.resize(size);
  return data;
}

void CheckLimit(uint64_t needed, uint32_t limit, const char* things) {
  if (needed <= limit) return;
  throw Error(SW_UNSUPPORTED, "the module needs " + std::to_string(needed) + " " + things +
                                  ", but the device allows " + std::to_string(limit));
}

std::vector<Descriptor> ListDescriptors(std::span<const sw_native_argument> arguments,
                                        const VkPhysicalDeviceLimits& limits) {
  const size_t uniforms =
      std::ranges::count(arguments, SW_ARGUMENT_UNIFORM_BUFFER, &sw_native_argument::kind);
  CheckLimit(uniforms, limits.maxPerStageDescriptorUniformBuffers, "uniform buffers");
  CheckLimit(arguments.size() - uniforms, limits.maxPerStageDescriptorStorageBuffers,
             "storage buffers");
  CheckLimit(arguments.size(), limits.maxPerStageResources, "buffers");
  std::vector<Descriptor> descriptors;
  descriptors.reserve(arguments.size());
  for (const sw_native_argument& argument : arguments) {
    CheckLimit(uint64_t{argument.set} + 1, limits.maxBoundDescriptorSets, "descriptor sets");
    // Drivers keep a table up to the highest number.
    CheckLimit(uint64_t{argument.binding} + 1, 1U << 16, "binding numbers");
    descriptors.push_back({argument.set, argument.binding,
                           argument.kind == SW_ARGUMENT_UNIFORM_BUFFER
                               ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                               : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER});
  }
  return descriptors;
}

// A module's capabilities are the first instructions after its header.
bool Declares(std::span<const uint32_t> words, uint32_t capability) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kOpCapability = (2U << 16) | 17;
  for (size_t i = kHeaderWords; i + 1 < words.size() && words[i] == kOpCapability; i += 2) {
    if (words[i + 1] == capability) return true;
  }
  return false;
}

// What a pipeline asks of its subgroups.
struct Subgroups {
  bool are_full = false;
  uint32_t required_size = 0;  // 0 leaves it to the driver
};

// Full subgroups of one size are what the key subgroup_size promises. Where sizes vary, code that
// cannot tell leaves the choice to the compiler, and users' code keeps Vulkan's default size. Their
// cooperative matrices still need full subgroups.
Subgroups SubgroupsFor(const PhysicalDevice& device, const sw_executable_source& source,
                       std::span<const uint32_t> words) {
  constexpr uint32_t kGroupNonUniform = 61;
  constexpr uint32_t kCooperativeMatrix = 6022;
  const uint32_t width = source.workgroup_size[0];
  const auto fills = [&](uint32_t size) { return size != 0 && width != 0 && width % size == 0; };
  if (!device.subgroup_sizes_vary()) return {fills(device.subgroup_size())};
  if (plugin::HasFormat(source, SW_FORMAT_SPIRV_VULKAN) && Declares(words, kGroupNonUniform) &&
      fills(device.subgroup_size())) {
    return {true, device.subgroup_size()};
  }
  return {Declares(words, kCooperativeMatrix) && fills(device.max_subgroup_size())};
}

}  // namespace

Executable::Executable(const Device& device, const sw_executable_source& source)
    : constant_bytes_(source.constant_bytes),
      layout_(device.handle(), device.api().vkDestroyPipelineLayout),
      pipeline_(device.handle(), device.api().vkDestroyPipeline) {
  const DeviceApi& api = device.api();
  if (plugin::HasFormat(source, SW_FORMAT_NATIVE_SPIRV_SHADER)) {
    descriptors_ = ListDescriptors(plugin::ArgumentsOf(source), device.physical().limits());
    CreateSetLayouts(device);
  } else {
    plugin::CheckFormat(source, SW_FORMAT_SPIRV_VULKAN);
    address_count_ = source.binding_count;
  }
  CreateLayout(device);
  const std::vector<uint32_t> words = plugin::SpirvWords(source);
  const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = source.code_size,
                                             .pCode = words.data()};
  Owned<VkShaderModule> module(device.handle(), api.vkDestroyShaderModule);
  module.Create(api.vkCreateShaderModule, module_info, "vkCreateShaderModule");

  const Subgroups subgroups = SubgroupsFor(device.physical(), source, words);
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required_size{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = subgroups.required_size};
  constexpr VkFlags kFull = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = subgroups.required_size != 0 ? &required_size : nullptr,
                .flags = subgroups.are_full ? kFull : 0,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = source.entry_point},
      .layout = layout_.get()};
  const std::string_view saved = plugin::SavedBinary(source);
  const VkPipelineCacheCreateInfo cache_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                             .initialDataSize = saved.size(),
                                             .pInitialData = saved.data()};
  Owned<VkPipelineCache> cache(device.handle(), api.vkDestroyPipelineCache);
  cache.Create(api.vkCreatePipelineCache, cache_info, "vkCreatePipelineCache");

  VkPipeline pipeline = VK_NULL_HANDLE;
  Check(api.vkCreateComputePipelines(device.handle(), cache.get(), 1, &info, nullptr, &pipeline),
        "vkCreateComputePipelines");
  pipeline_.Adopt(pipeline);
  if (saved.empty()) binary_ = CacheData(device, cache.get());
}

// A set that the module skips gets an empty layout.
void Executable::CreateSetLayouts(const Device& device) {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
  for (const Descriptor& descriptor : descriptors_) {
    if (sets.size() <= descriptor.set) sets.resize(descriptor.set + 1);
    sets[descriptor.set].push_back(
        {descriptor.binding, descriptor.type, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  }
  for (const auto& bindings : sets) {
    const VkDescriptorSetLayoutCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = static_cast<uint32_t>(bindings.size()),
        .pBindings = bindings.data()};
    set_layouts_.emplace_back(device.handle(), device.api().vkDestroyDescriptorSetLayout)
        .Create(device.api().vkCreateDescriptorSetLayout, info, "vkCreateDescriptorSetLayout");
  }
}

void Executable::CreateLayout(const Device& device) {
  std::vector<VkDescriptorSetLayout> sets;
  sets.reserve(set_layouts_.size());
  for (const auto& layout : set_layouts_) sets.push_back(layout.get());
  const VkPushConstantRange arguments{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                      .size = argument_bytes()};
  const VkPipelineLayoutCreateInfo layout_info{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = static_cast<uint32_t>(sets.size()),
      .pSetLayouts = sets.data(),
      .pushConstantRangeCount = arguments.size != 0 ? 1U : 0U,
      .pPushConstantRanges = &arguments};
  layout_.Create(device.api().vkCreatePipelineLayout, layout_info, "vkCreatePipelineLayout");
}

}  // namespace sw::vulkan
