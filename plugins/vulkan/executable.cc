#include "vulkan/executable.h"

#include "common/source.h"

namespace sw::vulkan {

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
  VkPipeline pipeline = VK_NULL_HANDLE;
  Check(api.vkCreateComputePipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "vkCreateComputePipelines");
  pipeline_.Adopt(pipeline);
}

}  // namespace sw::vulkan
