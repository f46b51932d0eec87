#include "vulkan/queue.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "common/findings.h"

namespace sw::vulkan {
namespace {

// Waking from a blocking wait can take over 100 microseconds, which only longer work hides.
constexpr uint64_t kPollNanoseconds = 5'000'000;

uint64_t Nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Queue::Queue(Device& device)
    : device_(device),
      hardware_(device.NextQueue()),
      recorder_(device.api(), device.physical().queue_family()),
      counter_(device.handle(), device.api(), device.spare_semaphores()),
      pool_(device.handle(), device.api().vkDestroyCommandPool),
      clock_(device.physical().limits().timestampPeriod, device.physical().timestamp_bits()) {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                              VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = device.physical().queue_family()};
  pool_.Create(device.api().vkCreateCommandPool, pool, "vkCreateCommandPool");
}

void Queue::Submit(Batch batch, uint64_t value) {
  const uint32_t type = batch.front()->type;
  if (batch.size() == 1 && (type == SW_COMMAND_WAIT || type == SW_COMMAND_SIGNAL)) {
    SubmitSemaphore(*reinterpret_cast<const sw_semaphore_command*>(batch.front()), value);
  } else {
    SubmitWork(batch, value);
  }
}

// A wait covers all later submissions and a signal all earlier ones, with all their memory. The
// counter has a submission of its own, since the signals of one have no order.
void Queue::SubmitSemaphore(const sw_semaphore_command& command, uint64_t value) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* const semaphore = reinterpret_cast<VkSemaphore>(command.handle);
  const uint32_t waits = command.header.type == SW_COMMAND_WAIT ? 1 : 0;
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkTimelineSemaphoreSubmitInfo timeline{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = waits,
      .pWaitSemaphoreValues = &command.value,
      .signalSemaphoreValueCount = 1 - waits,
      .pSignalSemaphoreValues = &command.value};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &semaphore,
                          .pWaitDstStageMask = &stages,
                          .signalSemaphoreCount = 1 - waits,
                          .pSignalSemaphores = &semaphore};
  Send(&info, VK_NULL_HANDLE, value);
}

void Queue::SubmitWork(Batch batch, uint64_t value) {
  VkCommandBuffer buffer = TakeCommandBuffer();
  // Noted first, because nothing may fail once the batch runs.
  submissions_.push_back({buffer, value});
  try {
    Descriptors& descriptors = submissions_.back().descriptors;
    descriptors = Descriptors(device_, batch);
    VkQueryPool timestamps = VK_NULL_HANDLE;
    if (plugin::IsTimed(batch) && clock_.exists()) {
      timestamps = timed_.Add(value, std::make_unique<Timestamps>(device_, batch.size()))->pool();
    }
    recorder_.Record(batch, buffer, descriptors.sets(), timestamps);
    secondaries_.Hold(recorder_.TakeSecondaries(), value);
    Send(nullptr, buffer, value);
    recorder_.NoteSubmitted();
  } catch (...) {
    timed_.Take(value);
    submissions_.pop_back();
    device_.api().vkFreeCommandBuffers(device_.handle(), pool_.get(), 1, &buffer);
    throw;
  }
}

VkCommandBuffer Queue::TakeCommandBuffer() {
  if (!submissions_.empty() && counter_.Read() >= submissions_.front().value) {
    VkCommandBuffer buffer = submissions_.front().buffer;
    submissions_.pop_front();
    return buffer;
  }
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool_.get(),
                                         .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                         .commandBufferCount = 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  Check(device_.api().vkAllocateCommandBuffers(device_.handle(), &info, &buffer),
        "vkAllocateCommandBuffers");
  return buffer;
}

void Queue::Send(const VkSubmitInfo* before, VkCommandBuffer buffer, uint64_t value) {
  const uint64_t payload = counter_.Payload(value);
  const VkTimelineSemaphoreSubmitInfo timeline{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &payload};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .commandBufferCount = buffer == VK_NULL_HANDLE ? 0U : 1U,
                          .pCommandBuffers = &buffer,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &counter_.semaphore()};
  const std::array infos = {before == nullptr ? info : *before, info};
  const uint32_t count = before == nullptr ? 1 : 2;
  plugin::Findings::ThrowOwn();
  const std::scoped_lock lock(hardware_.mutex);
  Check(device_.api().vkQueueSubmit(hardware_.handle, count, infos.data(), VK_NULL_HANDLE),
        "vkQueueSubmit");
}

uint64_t Queue::Wait(uint64_t value, uint64_t timeout_ns) {
  const uint64_t counter = WaitForCounter(value, timeout_ns);
  secondaries_.ReleaseUpTo(counter);
  return counter;
}

uint64_t Queue::WaitForCounter(uint64_t value, uint64_t timeout_ns) const {
  uint64_t counter = counter_.Read();
  if (counter >= value || timeout_ns == 0) return counter;

  // Polling would take a core from a software device. A long wait comes in slices, and polls once.
  const bool polls = device_.physical().type() != VK_PHYSICAL_DEVICE_TYPE_CPU &&
                     last_polled_.exchange(value) != value;
  const uint64_t poll_ns = polls ? std::min(timeout_ns, kPollNanoseconds) : 0;
  for (const uint64_t start = Nanoseconds(); Nanoseconds() - start < poll_ns;) {
    counter = counter_.Read();
    if (counter >= value) return counter;
  }

  counter_.Wait(value, timeout_ns == SW_WAIT_FOREVER ? UINT64_MAX : timeout_ns - poll_ns);
  return counter_.Read();
}

void Queue::Times(uint64_t value, std::span<sw_command_time> times) {
  clock_.Convert(timed_.Require(value)->Read(), times);
}

uint64_t Queue::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(kind, "a Vulkan queue",
                            {Native("VkQueue", hardware_.handle),
                             Native("queueFamilyIndex", device_.physical().queue_family())});
}

}  // namespace sw::vulkan
