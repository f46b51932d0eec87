// The descriptor sets of one batch's native dispatches. They must live until the batch has ended.
#pragma once

#include <memory>
#include <vector>

#include "vulkan/executable.h"
#include "vulkan/recorder.h"

namespace sw::vulkan {

class Descriptors {
 public:
  Descriptors() = default;
  // Calls nothing for a batch that needs none.
  Descriptors(const Device& device, Batch batch);

  // Those of each dispatch in turn, one for each of its executable's set layouts.
  std::span<const VkDescriptorSet> sets() const { return sets_; }

 private:
  void Allocate(const Device& device, std::span<const sw_dispatch_command* const> dispatches);
  void Write(const Device& device, const sw_dispatch_command& dispatch, size_t first_set) const;

  std::unique_ptr<Owned<VkDescriptorPool>> pool_;
  std::vector<VkDescriptorSet> sets_;
};

}  // namespace sw::vulkan
