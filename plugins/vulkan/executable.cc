#include "vulkan/executable.h"

#include <cstring>

namespace sw::vulkan {
namespace {

// A copy, because Vulkan needs the code aligned.
std::vector<uint32_t> CodeWords(const sw_executable_source& source) {
  if (std::string_view(source.format) != SW_FORMAT_SPIRV_VULKAN) {
    throw Error(SW_UNSUPPORTED, std::string("cannot run code in the format '") + source.format +
                                    "', only in '" SW_FORMAT_SPIRV_VULKAN "'");
  }
  if (source.code_size % sizeof(uint32_t) != 0) {
    throw Error(SW_INVALID_ARGUMENT, "SPIR-V code of " + std::to_string(source.code_size) +
                                         " bytes is not a whole number of words");
  }
  std::vector<uint32_t> words(source.code_size / sizeof(uint32_t));
  std::memcpy(words.data(), source.code, source.code_size);
  return words;
}

}  // namespace

Executable::Executable(const Device& device, const sw_executable_source& source)
    : binding_count_(source.binding_count),
      constant_bytes_(source.constant_bytes),
      layout_(device.handle(), device.api().vkDestroyPipelineLayout),
      pipeline_(device.handle(), device.api().vkDestroyPipeline) {
  const DeviceApi& api = device.api();
  const std::vector<uint32_t> words = CodeWords(source);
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
