#include "vulkan/recording.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "vulkan/executable.h"
#include "vulkan/memory.h"

namespace sw::vulkan {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);

void BarrierBetweenDispatches(const DeviceApi& api, VkCommandBuffer buffer) {
  constexpr VkPipelineStageFlags kStage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  const VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
  api.vkCmdPipelineBarrier(buffer, kStage, kStage, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

}  // namespace

Recording::Recording(Device& device, const sw_recording_source& source)
    : device_(device),
      entry_count_(source.entry_count),
      arguments_(entry_count_ + source.value_count) {
  dispatches_.reserve(source.dispatch_count);
  for (const auto* dispatch : std::span(source.dispatches, source.dispatch_count)) Add(*dispatch);
}

void Recording::Add(const sw_recorded_dispatch& dispatch) {
  const auto& executable = *reinterpret_cast<const Executable*>(dispatch.executable);
  const auto [x, y, z] = dispatch.workgroup_count;
  dispatches_.push_back({.pipeline = executable.pipeline(),
                         .layout = executable.layout(),
                         .workgroup_count = {x, y, z},
                         .is_after_barrier = (dispatch.flags & SW_COMMAND_FLAG_AFTER_BARRIER) != 0,
                         .first_word = push_constants_.size(),
                         .bytes = executable.argument_bytes()});
  for (const auto& binding : std::span(dispatch.bindings, executable.address_count())) {
    addresses_.push_back({push_constants_.size(), binding.entry, binding.offset});
    push_constants_.push_back(0);
  }
  for (sw_recorded_field field : std::span(dispatch.fields, dispatch.field_count)) {
    field.offset += static_cast<uint32_t>(push_constants_.size() * kWordBytes);
    fields_.push_back(field);
  }
  const auto* constants = static_cast<const uint64_t*>(dispatch.constants);
  push_constants_.insert(push_constants_.end(), constants,
                         constants + (executable.constant_bytes() / kWordBytes));
}

Secondary Recording::Replay(const sw_replay_command& replay, VkCommandBuffer buffer) {
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < entry_count_; ++i) {
    const sw_binding& entry = replay.table[i];
    arguments_[i] = reinterpret_cast<const Memory*>(entry.memory)->device_address() + entry.offset;
  }
  std::copy_n(replay.values, arguments_.size() - entry_count_, arguments_.data() + entry_count_);
  Secondary kept = FindKept();
  if (!kept && NoteMiss()) kept = Keep();
  if (kept) {
    device_.api().vkCmdExecuteCommands(buffer, 1, kept.get());
  } else {
    Write(buffer);
  }
  return kept;
}

// A kept buffer names no VkBuffer, so it is right for whatever memory has those addresses now.
Secondary Recording::FindKept() {
  auto* const found = std::ranges::find(kept_, arguments_, &Kept::arguments);
  if (found == kept_.end()) return nullptr;
  std::rotate(kept_.begin(), found, found + 1);
  return kept_.front().buffer;
}

// Returns whether the same arguments have missed lately. Those that never come again, such as a
// changing float, are not worth a buffer of their own.
bool Recording::NoteMiss() {
  const size_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(arguments_.data()), arguments_.size() * kWordBytes});
  if (std::ranges::find(missed_, hash) != missed_.end()) return true;
  std::shift_right(missed_.begin(), missed_.end(), 1);
  missed_.front() = hash;
  return false;
}

Secondary Recording::Keep() {
  Kept made{arguments_,
            device_.secondaries().TryRecord([this](VkCommandBuffer buffer) { Write(buffer); })};
  if (!made.buffer) return nullptr;
  std::shift_right(kept_.begin(), kept_.end(), 1);
  kept_.front() = std::move(made);
  return kept_.front().buffer;
}

void Recording::Write(VkCommandBuffer buffer) {
  for (const auto& [word, entry, offset] : addresses_) {
    push_constants_[word] = arguments_[entry] + offset;
  }
  for (const auto& [value, offset, size] : fields_) {
    std::memcpy(reinterpret_cast<std::byte*>(push_constants_.data()) + offset,
                &arguments_[entry_count_ + value], size);
  }
  const DeviceApi& api = device_.api();
  VkPipeline bound = VK_NULL_HANDLE;
  for (const Dispatch& dispatch : dispatches_) {
    if (dispatch.is_after_barrier) BarrierBetweenDispatches(api, buffer);
    if (std::exchange(bound, dispatch.pipeline) != dispatch.pipeline) {
      api.vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch.pipeline);
    }
    if (dispatch.bytes != 0) {
      api.vkCmdPushConstants(buffer, dispatch.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                             dispatch.bytes, &push_constants_[dispatch.first_word]);
    }
    const auto [x, y, z] = dispatch.workgroup_count;
    api.vkCmdDispatch(buffer, x, y, z);
  }
}

}  // namespace sw::vulkan
