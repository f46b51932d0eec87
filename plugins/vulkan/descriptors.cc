#include "vulkan/descriptors.h"

#include <array>

#include "vulkan/memory.h"

namespace sw::vulkan {
namespace {

const Executable& ExecutableOf(const sw_dispatch_command& dispatch) {
  return *reinterpret_cast<const Executable*>(dispatch.executable);
}

}  // namespace

Descriptors::Descriptors(const Device& device, Batch batch) {
  std::vector<const sw_dispatch_command*> dispatches;
  for (const sw_command* command : batch) {
    if (command->type != SW_COMMAND_DISPATCH) continue;
    const auto* dispatch = reinterpret_cast<const sw_dispatch_command*>(command);
    if (!ExecutableOf(*dispatch).descriptors().empty()) dispatches.push_back(dispatch);
  }
  if (dispatches.empty()) return;
  Allocate(device, dispatches);
  size_t first_set = 0;
  for (const sw_dispatch_command* dispatch : dispatches) {
    Write(device, *dispatch, first_set);
    first_set += ExecutableOf(*dispatch).set_layouts().size();
  }
}

void Descriptors::Allocate(const Device& device,
                           std::span<const sw_dispatch_command* const> dispatches) {
  std::vector<VkDescriptorSetLayout> layouts;
  uint32_t count = 0;
  for (const sw_dispatch_command* dispatch : dispatches) {
    const Executable& executable = ExecutableOf(*dispatch);
    for (const auto& layout : executable.set_layouts()) layouts.push_back(layout.get());
    count += static_cast<uint32_t>(executable.descriptors().size());
  }
  const auto set_count = static_cast<uint32_t>(layouts.size());
  const std::array<VkDescriptorPoolSize, 2> sizes = {
      {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count}}};
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = set_count,
                                        .poolSizeCount = sizes.size(),
                                        .pPoolSizes = sizes.data()};
  const DeviceApi& api = device.api();
  pool_ = std::make_unique<Owned<VkDescriptorPool>>(device.handle(), api.vkDestroyDescriptorPool);
  pool_->Create(api.vkCreateDescriptorPool, pool, "vkCreateDescriptorPool");

  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = pool_->get(),
                                         .descriptorSetCount = set_count,
                                         .pSetLayouts = layouts.data()};
  sets_.resize(set_count);
  Check(api.vkAllocateDescriptorSets(device.handle(), &info, sets_.data()),
        "vkAllocateDescriptorSets");
}

void Descriptors::Write(const Device& device, const sw_dispatch_command& dispatch,
                        size_t first_set) const {
  const sw_binding* binding = dispatch.bindings;
  for (const Descriptor& descriptor : ExecutableOf(dispatch).descriptors()) {
    const auto& memory = *reinterpret_cast<const Memory*>(binding->memory);
    const VkDescriptorBufferInfo range{memory.buffer(), memory.offset() + binding->offset,
                                       binding->length};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = sets_[first_set + descriptor.set],
                                     .dstBinding = descriptor.binding,
                                     .descriptorCount = 1,
                                     .descriptorType = descriptor.type,
                                     .pBufferInfo = &range};
    device.api().vkUpdateDescriptorSets(device.handle(), 1, &write, 0, nullptr);
    ++binding;
  }
}

}  // namespace sw::vulkan
