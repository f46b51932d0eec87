#include "vulkan/counter.h"

namespace sw::vulkan {

SpareSemaphores::Semaphore SpareSemaphores::Take() {
  const std::scoped_lock lock(mutex_);
  return count_ == 0 ? nullptr : std::move(spares_[--count_]);
}

void SpareSemaphores::Give(Semaphore semaphore) {
  const std::scoped_lock lock(mutex_);
  if (count_ < spares_.size()) spares_[count_++] = std::move(semaphore);
}

Counter::Counter(VkDevice device, const DeviceApi& api, SpareSemaphores& spares)
    : device_(device), api_(api), spares_(spares), semaphore_(spares.Take()) {
  if (semaphore_) {
    start_ = Read();
    return;
  }
  const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                   .pNext = &timeline};
  semaphore_ = std::make_unique<Owned<VkSemaphore>>(device, api.vkDestroySemaphore);
  semaphore_->Create(api.vkCreateSemaphore, info, "vkCreateSemaphore");
}

Counter::~Counter() { spares_.Give(std::move(semaphore_)); }

uint64_t Counter::Read() const {
  uint64_t payload = 0;
  Check(api_.vkGetSemaphoreCounterValue(device_, semaphore(), &payload),
        "vkGetSemaphoreCounterValue");
  // Some drivers release the waiters of a lost device this way, and report success.
  if (payload == UINT64_MAX) Check(VK_ERROR_DEVICE_LOST, "vkGetSemaphoreCounterValue");
  return payload - start_;
}

void Counter::Wait(uint64_t count, uint64_t timeout_ns) const {
  const uint64_t payload = Payload(count);
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &semaphore(),
                                 .pValues = &payload};
  Check(api_.vkWaitSemaphores(device_, &info, timeout_ns), "vkWaitSemaphores");
}

}  // namespace sw::vulkan
