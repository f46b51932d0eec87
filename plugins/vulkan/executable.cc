#include "vulkan/executable.h"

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

}  // namespace

Executable::Executable(const Device& device, const sw_executable_source& source)
    : binding_count_(source.binding_count),
      constant_bytes_(source.constant_bytes),
      layout_(device.handle(), device.api().vkDestroyPipelineLayout),
      pipeline_(device.handle(), device.api().vkDestroyPipeline) {
  const DeviceApi& api = device.api();
  plugin::CheckFormat(source, SW_FORMAT_SPIRV_VULKAN);
  const std::vector<uint32_t> words = plugin::SpirvWords(source);
  const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = source.code_size,
                                             .pCode = words.data()};
  Owned<VkShaderModule> module(device.handle(), api.vkDestroyShaderModule);
  module.Create(api.vkCreateShaderModule, module_info, "vkCreateShaderModule");

  const VkPushConstantRange arguments{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                      .size = argument_bytes()};
  const VkPipelineLayoutCreateInfo layout_info{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .pushConstantRangeCount = arguments.size != 0 ? 1U : 0U,
      .pPushConstantRanges = &arguments};
  layout_.Create(api.vkCreatePipelineLayout, layout_info, "vkCreatePipelineLayout");

  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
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

}  // namespace sw::vulkan
