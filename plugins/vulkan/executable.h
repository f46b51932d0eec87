// A compute pipeline made from code in SW_FORMAT_SPIRV_VULKAN or SW_FORMAT_NATIVE_SPIRV_SHADER.
#pragma once

#include <deque>

#include "vulkan/device.h"

namespace sw::vulkan {

struct Descriptor {
  uint32_t set;
  uint32_t binding;
  VkDescriptorType type;
};

class Executable {
 public:
  Executable(const Device& device, const sw_executable_source& source);

  VkPipeline pipeline() const { return pipeline_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }
  // A dispatch's bindings are all addresses or all descriptors.
  uint32_t address_count() const { return address_count_; }
  const std::vector<Descriptor>& descriptors() const { return descriptors_; }
  const std::deque<Owned<VkDescriptorSetLayout>>& set_layouts() const { return set_layouts_; }
  uint32_t constant_bytes() const { return constant_bytes_; }
  // The size of the push constants: the bindings' addresses and then the constants.
  uint32_t argument_bytes() const {
    return (address_count_ * uint32_t{sizeof(VkDeviceAddress)}) + constant_bytes_;
  }
  // The data of a pipeline cache that holds this pipeline alone; empty if it was made from one.
  const std::vector<std::byte>& Binary() const { return binary_; }

 private:
  void CreateSetLayouts(const Device& device);
  void CreateLayout(const Device& device);

  uint32_t address_count_ = 0;
  uint32_t constant_bytes_;
  std::vector<Descriptor> descriptors_;
  std::deque<Owned<VkDescriptorSetLayout>> set_layouts_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
  std::vector<std::byte> binary_;
};

}  // namespace sw::vulkan
