// Follows command buffers into their queues: for the watchdog, and for who owns each buffer.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <span>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tests/plugins/vulkan/layer/layer.h"
#include "tests/plugins/vulkan/watchdog.h"

namespace sw::test_layer {
namespace {

using Clock = std::chrono::steady_clock;

enum class Action : uint8_t { kUse, kAcquire, kRelease };

struct Recording {
  uint64_t workgroups = 0;
  std::vector<std::pair<Action, VkBuffer>> actions;
};

// A timeline semaphore's signal that the host may not see before its time.
struct LateSignal {
  uint64_t value;
  Clock::time_point time;
};

struct State {
  std::unordered_map<VkCommandBuffer, Recording> recordings;
  std::unordered_map<VkDeviceAddress, VkBuffer> buffers;
  std::unordered_set<VkBuffer> released;
  std::unordered_map<VkSemaphore, std::deque<LateSignal>> late_signals;
  Clock::time_point busy_until;
  std::atomic<bool> is_lost = false;
};

State& TheState() {
  static auto* const state = new State();
  return *state;
}

VkDeviceAddress GetBufferDeviceAddress(VkDevice device, const VkBufferDeviceAddressInfo* info) {
  const VkDeviceAddress address = SW_NEXT(vkGetBufferDeviceAddress)(device, info);
  const std::scoped_lock lock(Mutex());
  TheState().buffers[address] = info->buffer;
  return address;
}

void DestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  std::unique_lock lock(Mutex());
  TheState().released.erase(buffer);
  std::erase_if(TheState().buffers, [&](const auto& entry) { return entry.second == buffer; });
  lock.unlock();
  SW_NEXT(vkDestroyBuffer)(device, buffer, allocator);
}

VkResult BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  const std::scoped_lock lock(Mutex());
  TheState().recordings[commands] = {};
  return SW_NEXT(vkBeginCommandBuffer)(commands, info);
}

void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  const std::scoped_lock lock(Mutex());
  TheState().recordings[commands].workgroups += uint64_t{x} * y * z;
  SW_NEXT(vkCmdDispatch)(commands, x, y, z);
}

// A dispatch is seen to use a buffer only if it gets the address of its first byte.
void CmdPushConstants(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages,
                      uint32_t offset, uint32_t size, const void* values) {
  std::vector<VkDeviceAddress> words(size / sizeof(VkDeviceAddress));
  std::memcpy(words.data(), values, words.size() * sizeof(VkDeviceAddress));
  const std::scoped_lock lock(Mutex());
  State& state = TheState();
  for (const VkDeviceAddress word : words) {
    if (!state.buffers.contains(word)) continue;
    state.recordings[commands].actions.emplace_back(Action::kUse, state.buffers[word]);
  }
  SW_NEXT(vkCmdPushConstants)(commands, layout, stages, offset, size, values);
}

void CmdExecuteCommands(VkCommandBuffer commands, uint32_t count,
                        const VkCommandBuffer* secondaries) {
  const std::scoped_lock lock(Mutex());
  Recording& primary = TheState().recordings[commands];
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    const Recording& executed = TheState().recordings[secondary];
    primary.workgroups += executed.workgroups;
    primary.actions.insert(primary.actions.end(), executed.actions.begin(), executed.actions.end());
  }
  SW_NEXT(vkCmdExecuteCommands)(commands, count, secondaries);
}

void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target, uint32_t count,
                   const VkBufferCopy* regions) {
  const std::scoped_lock lock(Mutex());
  for (VkBuffer buffer : {source, target}) {
    TheState().recordings[commands].actions.emplace_back(Action::kUse, buffer);
  }
  SW_NEXT(vkCmdCopyBuffer)(commands, source, target, count, regions);
}

void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                        VkPipelineStageFlags after, VkDependencyFlags flags, uint32_t global_count,
                        const VkMemoryBarrier* globals, uint32_t buffer_count,
                        const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                        const VkImageMemoryBarrier* images) {
  const std::scoped_lock lock(Mutex());
  auto& actions = TheState().recordings[commands].actions;
  for (const VkBufferMemoryBarrier& barrier : std::span(buffers, buffer_count)) {
    if (barrier.srcQueueFamilyIndex == VK_QUEUE_FAMILY_EXTERNAL) {
      actions.emplace_back(Action::kAcquire, barrier.buffer);
    } else if (barrier.dstQueueFamilyIndex == VK_QUEUE_FAMILY_EXTERNAL) {
      actions.emplace_back(Action::kRelease, barrier.buffer);
    }
  }
  SW_NEXT(vkCmdPipelineBarrier)(commands, before, after, flags, global_count, globals, buffer_count,
                                buffers, image_count, images);
}

void FollowOwnership(const Recording& recording) {
  std::unordered_set<VkBuffer>& released = TheState().released;
  for (const auto& [action, buffer] : recording.actions) {
    if (released.contains(buffer) != (action == Action::kAcquire)) ++vulkan_layer.ownership_faults;
    if (action == Action::kAcquire) {
      released.erase(buffer);
      ++vulkan_layer.acquires;
    } else if (action == Action::kRelease) {
      released.insert(buffer);
      ++vulkan_layer.releases;
    }
  }
}

void DelaySignals(const VkSubmitInfo& info, uint64_t workgroups) {
  State& state = TheState();
  const auto* timeline = FindStruct<VkTimelineSemaphoreSubmitInfo>(
      info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  const Clock::time_point now = Clock::now();
  state.busy_until = std::max(state.busy_until, now) + test::SimulatedDuration(workgroups);
  if (timeline == nullptr || state.busy_until == now) return;
  for (uint32_t i = 0; i < timeline->signalSemaphoreValueCount; ++i) {
    state.late_signals[info.pSignalSemaphores[i]].push_back(
        {timeline->pSignalSemaphoreValues[i], state.busy_until});
  }
}

// False if the watchdog would end the submission.
bool Admit(const VkSubmitInfo& info) {
  const std::scoped_lock lock(Mutex());
  int64_t workgroups = 0;
  for (VkCommandBuffer commands : std::span(info.pCommandBuffers, info.commandBufferCount)) {
    workgroups += static_cast<int64_t>(TheState().recordings[commands].workgroups);
    FollowOwnership(TheState().recordings[commands]);
  }
  vulkan_layer.most_workgroups = std::max(vulkan_layer.most_workgroups, workgroups);
  DelaySignals(info, workgroups);
  return !test::TripsWatchdog(workgroups);
}

VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  if (TheState().is_lost) return VK_ERROR_DEVICE_LOST;
  if (std::ranges::all_of(std::span(infos, count), Admit)) {
    return SW_NEXT(vkQueueSubmit)(queue, count, infos, fence);
  }
  // A lost device runs nothing, so the host may free what the earlier submissions use.
  SW_NEXT(vkQueueWaitIdle)(queue);
  TheState().is_lost = true;
  return VK_SUCCESS;
}

// The greatest value of the semaphore that the host may see by now.
uint64_t VisibleValue(VkSemaphore semaphore) {
  const std::scoped_lock lock(Mutex());
  std::deque<LateSignal>& signals = TheState().late_signals[semaphore];
  while (!signals.empty() && signals.front().time <= Clock::now()) signals.pop_front();
  return signals.empty() ? UINT64_MAX : signals.front().value - 1;
}

VkResult GetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
  if (TheState().is_lost) return VK_ERROR_DEVICE_LOST;
  const VkResult result = SW_NEXT(vkGetSemaphoreCounterValue)(device, semaphore, value);
  *value = std::min(*value, VisibleValue(semaphore));
  return result;
}

VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout_ns) {
  if (TheState().is_lost) return VK_ERROR_DEVICE_LOST;
  const Clock::time_point start = Clock::now();
  for (uint32_t i = 0; i < info->semaphoreCount; ++i) {
    while (VisibleValue(info->pSemaphores[i]) < info->pValues[i]) {
      const uint64_t waited_ns = std::chrono::nanoseconds(Clock::now() - start).count();
      if (waited_ns >= timeout_ns) return VK_TIMEOUT;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
  return SW_NEXT(vkWaitSemaphores)(device, info, timeout_ns);
}

}  // namespace

PFN_vkVoidFunction FindQueueFunction(std::string_view name) {
  SW_INTERCEPT(GetBufferDeviceAddress);
  SW_INTERCEPT(DestroyBuffer);
  SW_INTERCEPT(BeginCommandBuffer);
  SW_INTERCEPT(CmdDispatch);
  SW_INTERCEPT(CmdPushConstants);
  SW_INTERCEPT(CmdExecuteCommands);
  SW_INTERCEPT(CmdCopyBuffer);
  SW_INTERCEPT(CmdPipelineBarrier);
  SW_INTERCEPT(QueueSubmit);
  SW_INTERCEPT(GetSemaphoreCounterValue);
  SW_INTERCEPT(WaitSemaphores);
  return nullptr;
}

}  // namespace sw::test_layer
