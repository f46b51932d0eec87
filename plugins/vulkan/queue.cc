#include "vulkan/queue.h"

#include <algorithm>
#include <chrono>

namespace sw::vulkan {
namespace {

// Waking from a blocking wait takes tens of microseconds, which only longer work hides.
constexpr uint64_t kPollNanoseconds = 1'000'000;
// Past this a submission waits for the oldest, or a fast host would pile up command buffers.
constexpr size_t kMaxInFlight = 256;

uint64_t Nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Queue::Queue(Device& device)
    : device_(device),
      hardware_(device.NextQueue()),
      recorder_(device.api()),
      counter_(device.handle(), device.api().vkDestroySemaphore),
      pool_(device.handle(), device.api().vkDestroyCommandPool) {
  const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                        .pNext = &timeline};
  counter_.Create(device.api().vkCreateSemaphore, semaphore, "vkCreateSemaphore");
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                              VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = device.physical().queue_family()};
  pool_.Create(device.api().vkCreateCommandPool, pool, "vkCreateCommandPool");
}

void Queue::Submit(Batch batch, uint64_t value) {
  VkCommandBuffer buffer = TakeCommandBuffer();
  // Noted first, because nothing may fail once the batch runs.
  submissions_.push_back({buffer, value});
  try {
    Descriptors& descriptors = submissions_.back().descriptors;
    descriptors = Descriptors(device_, batch);
    recorder_.Record(batch, buffer, descriptors.sets());
    Send(buffer, value);
  } catch (...) {
    submissions_.pop_back();
    device_.api().vkFreeCommandBuffers(device_.handle(), pool_.get(), 1, &buffer);
    throw;
  }
}

VkCommandBuffer Queue::TakeCommandBuffer() {
  if (!submissions_.empty()) {
    const Submission& oldest = submissions_.front();
    const uint64_t timeout_ns = submissions_.size() < kMaxInFlight ? 0 : SW_WAIT_FOREVER;
    if (Wait(oldest.value, timeout_ns) >= oldest.value) {
      VkCommandBuffer buffer = oldest.buffer;
      submissions_.pop_front();
      return buffer;
    }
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

void Queue::Send(VkCommandBuffer buffer, uint64_t value) {
  const VkTimelineSemaphoreSubmitInfo timeline{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &value};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &buffer,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &counter_.get()};
  const std::scoped_lock lock(hardware_.mutex);
  Check(device_.api().vkQueueSubmit(hardware_.handle, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
}

uint64_t Queue::Counter() const {
  uint64_t counter = 0;
  Check(device_.api().vkGetSemaphoreCounterValue(device_.handle(), counter_.get(), &counter),
        "vkGetSemaphoreCounterValue");
  // Some drivers release the waiters of a lost device this way, and report success.
  if (counter == UINT64_MAX) Check(VK_ERROR_DEVICE_LOST, "vkGetSemaphoreCounterValue");
  return counter;
}

uint64_t Queue::Wait(uint64_t value, uint64_t timeout_ns) const {
  uint64_t counter = Counter();
  if (counter >= value || timeout_ns == 0) return counter;

  // Polling would take a core from a software device.
  const bool polls = device_.physical().type() != VK_PHYSICAL_DEVICE_TYPE_CPU;
  const uint64_t poll_ns = polls ? std::min(timeout_ns, kPollNanoseconds) : 0;
  for (const uint64_t start = Nanoseconds(); Nanoseconds() - start < poll_ns;) {
    counter = Counter();
    if (counter >= value) return counter;
  }

  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &counter_.get(),
                                 .pValues = &value};
  const uint64_t rest_ns = timeout_ns == SW_WAIT_FOREVER ? UINT64_MAX : timeout_ns - poll_ns;
  Check(device_.api().vkWaitSemaphores(device_.handle(), &info, rest_ns), "vkWaitSemaphores");
  return Counter();
}

}  // namespace sw::vulkan
