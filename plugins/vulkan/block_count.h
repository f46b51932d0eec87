// Keeps a device's VkDeviceMemory objects within maxMemoryAllocationCount, which may be just 4,096.
// The allocator counts only its own, and each import of host memory is one more.
#pragma once

#include <atomic>
#include <cstdint>

namespace sw::vulkan {

class BlockCount {
 public:
  // Counts as one block while it lives, so that threads cannot pass the limit together.
  class Place {
   public:
    explicit Place(BlockCount& owner) : owner_(owner), is_within_limit_(owner.Add()) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { owner_.Remove(); }

    bool is_within_limit() const { return is_within_limit_; }

   private:
    BlockCount& owner_;
    bool is_within_limit_;
  };

  explicit BlockCount(uint32_t limit) : limit_(limit) {}

  // Returns whether the count is still within the limit.
  bool Add() { return ++count_ <= limit_; }
  void Remove() { --count_; }

 private:
  uint32_t limit_;
  std::atomic<uint32_t> count_ = 0;
};

}  // namespace sw::vulkan
