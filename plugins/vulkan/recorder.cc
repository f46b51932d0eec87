#include "vulkan/recorder.h"

#include <algorithm>
#include <cstring>

#include "vulkan/executable.h"
#include "vulkan/memory.h"
#include "vulkan/recording.h"

namespace sw::vulkan {
namespace {

constexpr VkPipelineStageFlags kWorkStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWorkWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kWorkAccesses = kWorkWrites | VK_ACCESS_SHADER_READ_BIT |
                                        VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

const Memory& AsMemory(const sw_driver_memory* memory) {
  return *reinterpret_cast<const Memory*>(memory);
}

VkBufferMemoryBarrier OwnershipTransfer(const Memory& memory, uint32_t from, uint32_t to) {
  return {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
          .srcAccessMask = to == VK_QUEUE_FAMILY_EXTERNAL ? kWorkWrites : 0,
          .dstAccessMask = from == VK_QUEUE_FAMILY_EXTERNAL ? kWorkAccesses : 0,
          .srcQueueFamilyIndex = from,
          .dstQueueFamilyIndex = to,
          .buffer = memory.buffer(),
          .size = VK_WHOLE_SIZE};
}

}  // namespace

void Recorder::Record(Batch batch, VkCommandBuffer buffer, std::span<const VkDescriptorSet> sets,
                      VkQueryPool timestamps) {
  unbound_sets_ = sets;
  secondaries_.clear();
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  Check(api_.vkBeginCommandBuffer(buffer, &begin), "vkBeginCommandBuffer");
  FindExported(batch);
  AcquireExported(buffer);
  const bool is_timed = timestamps != VK_NULL_HANDLE;
  const auto count = static_cast<uint32_t>(batch.size());
  const auto stamp = [&](uint32_t query) {
    api_.vkCmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, query);
  };
  if (is_timed) api_.vkCmdResetQueryPool(buffer, timestamps, 0, count + 1);
  for (uint32_t i = 0; i < count; ++i) {
    const sw_command* command = batch[i];
    // Vulkan lets one submission overlap the last, so the first command needs a barrier too.
    // Commands that overlapped would have no times of their own, and the barriers within a replay
    // do not cover copies.
    if (i == 0 || is_timed || (command->flags & SW_COMMAND_FLAG_AFTER_BARRIER) != 0 ||
        command->type == SW_COMMAND_REPLAY || batch[i - 1]->type == SW_COMMAND_REPLAY) {
      Barrier(buffer, kWorkStages, kWorkAccesses);
    }
    if (is_timed) stamp(i);
    if (command->type == SW_COMMAND_DISPATCH) {
      Dispatch(buffer, *reinterpret_cast<const sw_dispatch_command*>(command));
    } else if (command->type == SW_COMMAND_COPY) {
      Copy(buffer, *reinterpret_cast<const sw_copy_command*>(command));
    } else if (command->type == SW_COMMAND_REPLAY) {
      Replay(buffer, *reinterpret_cast<const sw_replay_command*>(command));
    } else {
      throw Error(SW_UNSUPPORTED, "unknown command type " + std::to_string(command->type));
    }
  }
  if (is_timed) stamp(count);
  Barrier(buffer, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  ReleaseExported(buffer);
  Check(api_.vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
}

void Recorder::NoteSubmitted() {
  for (Memory* memory : exported_) memory->MarkReleased();
}

void Recorder::FindExported(Batch batch) {
  exported_.clear();
  const auto note = [&](sw_driver_memory* handle) {
    auto* memory = reinterpret_cast<Memory*>(handle);
    if (memory->is_exported() && std::ranges::count(exported_, memory) == 0) {
      exported_.push_back(memory);
    }
  };
  for (const sw_command* command : batch) {
    if (command->type == SW_COMMAND_COPY) {
      note(reinterpret_cast<const sw_copy_command*>(command)->source);
      note(reinterpret_cast<const sw_copy_command*>(command)->target);
    } else if (command->type == SW_COMMAND_DISPATCH) {
      const auto& dispatch = *reinterpret_cast<const sw_dispatch_command*>(command);
      const auto& executable = *reinterpret_cast<const Executable*>(dispatch.executable);
      const size_t count = executable.address_count() + executable.descriptors().size();
      for (const sw_binding& binding : std::span(dispatch.bindings, count)) note(binding.memory);
    } else if (command->type == SW_COMMAND_REPLAY) {
      const auto& replay = *reinterpret_cast<const sw_replay_command*>(command);
      const size_t count = reinterpret_cast<const Recording*>(replay.recording)->entry_count();
      for (const sw_binding& entry : std::span(replay.table, count)) note(entry.memory);
    }
  }
}

// Its first scope has all earlier commands, so that it follows the last batch's release.
void Recorder::AcquireExported(VkCommandBuffer buffer) const {
  std::vector<VkBufferMemoryBarrier> barriers;
  for (const Memory* memory : exported_) {
    if (!memory->is_released()) continue;
    barriers.push_back(OwnershipTransfer(*memory, VK_QUEUE_FAMILY_EXTERNAL, queue_family_));
  }
  TransferOwnership(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, kWorkStages, barriers);
}

void Recorder::ReleaseExported(VkCommandBuffer buffer) const {
  std::vector<VkBufferMemoryBarrier> barriers;
  barriers.reserve(exported_.size());
  for (const Memory* memory : exported_) {
    barriers.push_back(OwnershipTransfer(*memory, queue_family_, VK_QUEUE_FAMILY_EXTERNAL));
  }
  TransferOwnership(buffer, kWorkStages, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, barriers);
}

void Recorder::TransferOwnership(VkCommandBuffer buffer, VkPipelineStageFlags earlier_stages,
                                 VkPipelineStageFlags next_stages,
                                 std::span<const VkBufferMemoryBarrier> barriers) const {
  if (barriers.empty()) return;
  api_.vkCmdPipelineBarrier(buffer, earlier_stages, next_stages, 0, 0, nullptr,
                            static_cast<uint32_t>(barriers.size()), barriers.data(), 0, nullptr);
}

void Recorder::Barrier(VkCommandBuffer buffer, VkPipelineStageFlags next_stages,
                       VkAccessFlags next_accesses) const {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = kWorkWrites,
                                .dstAccessMask = next_accesses};
  api_.vkCmdPipelineBarrier(buffer, kWorkStages, next_stages, 0, 1, &barrier, 0, nullptr, 0,
                            nullptr);
}

void Recorder::Copy(VkCommandBuffer buffer, const sw_copy_command& copy) const {
  const VkBufferCopy region{AsMemory(copy.source).offset() + copy.source_offset,
                            AsMemory(copy.target).offset() + copy.target_offset, copy.length};
  api_.vkCmdCopyBuffer(buffer, AsMemory(copy.source).buffer(), AsMemory(copy.target).buffer(), 1,
                       &region);
}

void Recorder::Dispatch(VkCommandBuffer buffer, const sw_dispatch_command& dispatch) {
  const auto& executable = *reinterpret_cast<const Executable*>(dispatch.executable);
  arguments_.resize(executable.argument_bytes() / sizeof(uint64_t));
  for (uint32_t i = 0; i < executable.address_count(); ++i) {
    const sw_binding& binding = dispatch.bindings[i];
    arguments_[i] = AsMemory(binding.memory).device_address() + binding.offset;
  }
  if (executable.constant_bytes() != 0) {
    std::memcpy(&arguments_[executable.address_count()], dispatch.constants,
                executable.constant_bytes());
  }
  api_.vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, executable.pipeline());
  if (const auto count = static_cast<uint32_t>(executable.set_layouts().size()); count != 0) {
    api_.vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, executable.layout(), 0,
                                 count, unbound_sets_.data(), 0, nullptr);
    unbound_sets_ = unbound_sets_.subspan(count);
  }
  if (!arguments_.empty()) {
    api_.vkCmdPushConstants(buffer, executable.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            executable.argument_bytes(), arguments_.data());
  }
  const auto [x, y, z] = dispatch.workgroup_count;
  api_.vkCmdDispatch(buffer, x, y, z);
}

void Recorder::Replay(VkCommandBuffer buffer, const sw_replay_command& replay) {
  Secondary executed = reinterpret_cast<Recording*>(replay.recording)->Replay(replay, buffer);
  if (executed) secondaries_.push_back(std::move(executed));
}

}  // namespace sw::vulkan
