// Writes batches of the plugin interface's commands into command buffers.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "vulkan/api.h"
#include "vulkan/secondary.h"

namespace sw::vulkan {

class Memory;

using Batch = std::span<const sw_command* const>;

class Recorder {
 public:
  Recorder(const DeviceApi& api, uint32_t queue_family) : api_(api), queue_family_(queue_family) {}

  // Replaces what `buffer` holds, adding the barriers that queue_submit promises. `sets` are those
  // of the batch's Descriptors, and `timestamps` is the pool of its Timestamps if it has any.
  void Record(Batch batch, VkCommandBuffer buffer, std::span<const VkDescriptorSet> sets = {},
              VkQueryPool timestamps = VK_NULL_HANDLE);
  // The secondary command buffers that the last one executes, which must outlast its work.
  std::vector<Secondary> TakeSecondaries() { return std::exchange(secondaries_, {}); }
  // Call this once the buffer that was last recorded has been submitted.
  void NoteSubmitted();

 private:
  void FindExported(Batch batch);
  void AcquireExported(VkCommandBuffer buffer) const;
  void ReleaseExported(VkCommandBuffer buffer) const;
  void TransferOwnership(VkCommandBuffer buffer, VkPipelineStageFlags earlier_stages,
                         VkPipelineStageFlags next_stages,
                         std::span<const VkBufferMemoryBarrier> barriers) const;
  void Barrier(VkCommandBuffer buffer, VkPipelineStageFlags next_stages,
               VkAccessFlags next_accesses) const;
  void Copy(VkCommandBuffer buffer, const sw_copy_command& copy) const;
  void Dispatch(VkCommandBuffer buffer, const sw_dispatch_command& dispatch);
  void Replay(VkCommandBuffer buffer, const sw_replay_command& replay);

  const DeviceApi& api_;
  uint32_t queue_family_;
  std::vector<Memory*> exported_;    // that the batch uses
  std::vector<uint64_t> arguments_;  // kept so that a dispatch allocates nothing
  std::span<const VkDescriptorSet> unbound_sets_;
  std::vector<Secondary> secondaries_;
};

}  // namespace sw::vulkan
