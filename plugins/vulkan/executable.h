// A compute pipeline made from code in SW_FORMAT_SPIRV_VULKAN.
#pragma once

#include "vulkan/device.h"

namespace sw::vulkan {

class Executable {
 public:
  Executable(const Device& device, const sw_executable_source& source);

  VkPipeline pipeline() const { return pipeline_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }
  uint32_t binding_count() const { return binding_count_; }
  uint32_t constant_bytes() const { return constant_bytes_; }
  // The size of the push constants: the bindings' addresses and then the constants.
  uint32_t argument_bytes() const {
    return (binding_count_ * uint32_t{sizeof(VkDeviceAddress)}) + constant_bytes_;
  }
  // The data of a pipeline cache that holds this pipeline alone; empty if it was made from one.
  const std::vector<std::byte>& Binary() const { return binary_; }

 private:
  uint32_t binding_count_;
  uint32_t constant_bytes_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
  std::vector<std::byte> binary_;
};

}  // namespace sw::vulkan
