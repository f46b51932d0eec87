// Untyped bytes on one device, and the moving of them.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/memory/pool.h"

namespace sw {

class Queue;

class Buffer : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_BUFFER;

  // For `stream`, see Pool::Acquire.
  static Ref<Buffer> Allocate(Device& device, uint64_t size, const Stream* stream = nullptr);
  static Ref<Buffer> Wrap(Device& device, void* data, uint64_t size, bool read_only);
  static Ref<Buffer> WrapNative(Device& device, std::span<const sw_native_handle> handles,
                                uint64_t size, bool read_only);

  Buffer(Lease memory, uint64_t size, bool read_only = false)
      : Object(kKind), memory_(std::move(memory)), size_(size), read_only_(read_only) {}

  std::string Details() const override;

  Device& device() const { return memory_->device(); }
  Allocation& allocation() const { return *memory_; }
  uint64_t size() const { return size_; }
  bool read_only() const { return read_only_; }
  Extent ExtentOf(uint64_t offset, uint64_t length) const {
    return memory_->ExtentOf(offset, length);
  }
  uint64_t NativeHandle(const char* kind);

  // Counts the other libraries that hold the memory. They know nothing of our queues, so a call
  // must publish its work on such memory (Stream::Publish) before it returns.
  void AddSharers(int count) { memory_->AddSharers(count); }
  bool is_shared() const { return memory_->is_shared(); }

  void CheckAccess(uint64_t offset, uint64_t length, uint32_t access) const;

  void* Map(uint64_t offset, uint64_t length, uint32_t access);
  void Unmap(void* data);

 private:
  struct Mapping {
    void* data;
    uint64_t offset;
    uint64_t length;
    uint32_t access;
    HostAccess host;
    std::unique_ptr<std::byte[]> copy;  // where the host cannot address the memory
  };

  void TakeFromHost();

  Lease memory_;
  const uint64_t size_;
  const bool read_only_;
  // Guarded by the device's mutex.
  std::vector<Mapping> mappings_;
  std::shared_ptr<Allocation> listing_;  // lets a wrap of our native handle find the allocation
};

}  // namespace sw
