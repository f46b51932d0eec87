// Untyped bytes on one device, and the moving of them.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/memory/pool.h"

namespace sw {

class Queue;

// A range of bytes, in terms that show whether two ranges share any.
struct Extent {
  const void* space = nullptr;  // the allocation, or null for the host's address space
  uint64_t begin = 0;
  uint64_t end = 0;

  bool Overlaps(const Extent& other) const {
    return space == other.space && std::max(begin, other.begin) < std::min(end, other.end);
  }
  bool operator==(const Extent&) const = default;
};

class Buffer : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_BUFFER;

  // For `stream`, see Pool::Acquire.
  static Ref<Buffer> Allocate(Device& device, uint64_t size, const Stream* stream = nullptr);
  static Ref<Buffer> Wrap(Device& device, void* data, uint64_t size, bool read_only);

  Buffer(Lease memory, uint64_t size, bool read_only = false)
      : Object(kKind), memory_(std::move(memory)), size_(size), read_only_(read_only) {}

  Device& device() const { return memory_->device(); }
  Allocation& allocation() const { return *memory_; }
  uint64_t size() const { return size_; }
  bool read_only() const { return read_only_; }
  Extent ExtentOf(uint64_t offset, uint64_t length) const;

  // Counts the other libraries that hold the memory. They know nothing of our queues, so a call
  // must be finished with such memory when it returns.
  void AddSharers(int count) { sharers_ += count; }
  bool is_shared() const { return sharers_ > 0; }

  void CheckAccess(uint64_t offset, uint64_t length, uint32_t access) const;

  void* Map(uint64_t offset, uint64_t length, uint32_t access);
  void Unmap(void* data);

 private:
  struct Mapping {
    void* data;
    uint64_t offset;
    uint64_t length;
    uint32_t access;
    std::unique_ptr<std::byte[]> copy;  // where the host cannot address the memory
  };

  Lease memory_;
  const uint64_t size_;
  const bool read_only_;
  std::atomic<int> sharers_ = 0;
  std::vector<Mapping> mappings_;  // guarded by the device's mutex
};

}  // namespace sw
