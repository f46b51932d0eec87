#include "vulkan/secondary.h"

namespace sw::vulkan {

class SecondaryPool::Buffer {
 public:
  explicit Buffer(SecondaryPool& owner) : owner_(owner) {
    const std::scoped_lock lock(owner_.mutex_);
    ++owner_.count_;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    const std::scoped_lock lock(owner_.mutex_);
    if (handle_ != VK_NULL_HANDLE) {
      owner_.api_.vkFreeCommandBuffers(owner_.device_, Pool(), 1, &handle_);
    }
    if (--owner_.count_ == 0) owner_.pool_.reset();
  }

  const VkCommandBuffer& handle() const { return handle_; }

  // False if the pool has too many.
  bool Record(const std::function<void(VkCommandBuffer)>& write) {
    const std::scoped_lock lock(owner_.mutex_);
    if (owner_.count_ > kMostBuffers) return false;
    if (Pool() == VK_NULL_HANDLE) CreatePool();
    const DeviceApi& api = owner_.api_;
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = Pool(),
                                           .level = VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                           .commandBufferCount = 1};
    Check(api.vkAllocateCommandBuffers(owner_.device_, &info, &handle_),
          "vkAllocateCommandBuffers");
    const VkCommandBufferInheritanceInfo inherited{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                         .pInheritanceInfo = &inherited};
    Check(api.vkBeginCommandBuffer(handle_, &begin), "vkBeginCommandBuffer");
    write(handle_);
    Check(api.vkEndCommandBuffer(handle_), "vkEndCommandBuffer");
    return true;
  }

 private:
  VkCommandPool Pool() const { return owner_.pool_ ? owner_.pool_->get() : VK_NULL_HANDLE; }

  void CreatePool() {
    const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = owner_.queue_family_};
    owner_.pool_.emplace(owner_.device_, owner_.api_.vkDestroyCommandPool)
        .Create(owner_.api_.vkCreateCommandPool, info, "vkCreateCommandPool");
  }

  SecondaryPool& owner_;
  VkCommandBuffer handle_ = VK_NULL_HANDLE;
};

Secondary SecondaryPool::TryRecord(const std::function<void(VkCommandBuffer)>& write) {
  const auto buffer = std::make_shared<Buffer>(*this);
  try {
    return buffer->Record(write) ? Secondary(buffer, &buffer->handle()) : nullptr;
  } catch (const Error& error) {
    if (error.code() != SW_OUT_OF_MEMORY) throw;
    return nullptr;
  }
}

void PendingSecondaries::Hold(std::vector<Secondary> secondaries, uint64_t value) {
  if (secondaries.empty()) return;
  const std::scoped_lock lock(mutex_);
  batches_.emplace_back(value, std::move(secondaries));
}

void PendingSecondaries::ReleaseUpTo(uint64_t counter) {
  const std::scoped_lock lock(mutex_);
  while (!batches_.empty() && batches_.front().first <= counter) batches_.pop_front();
}

}  // namespace sw::vulkan
