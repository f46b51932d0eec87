// Memory in its four forms:
//
//                        buffer()   host_address()
//   Sharing::kNone       yes        no
//   Sharing::kMapped     yes        yes, mapped except during a batch that uses it
//   Sharing::kPointers   no         yes
//   staging              no         yes, and pinned with Sharing::kNone
//
// An application's buffer has the first form on any device. So has mapped memory once its cl_mem
// has been given out, and so have new arrays unless Device::allocates_in_host_memory.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "opencl/device.h"
#include "opencl/host_claim.h"

namespace sw::opencl {

class Memory {
 public:
  static constexpr int64_t kForeignDlpackType = kDlpackOpenCl;

  static std::unique_ptr<Memory> Allocate(const Device& device, uint32_t kind, uint64_t size);
  static std::unique_ptr<Memory> ImportHost(const Device& device, void* data, uint64_t size,
                                            uint32_t access);
  static std::unique_ptr<Memory> ImportNative(const Device& device,
                                              std::span<const sw_native_handle> handles,
                                              uint64_t size, uint32_t access);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  cl_mem buffer() const { return is_staging_ ? nullptr : buffer_.get(); }
  uint64_t offset() const { return offset_; }  // in the buffer, which is never a sub-buffer
  std::byte* host_address() const { return host_address_; }
  uint64_t NativeHandle(std::string_view kind);

  // Whether the memory must be unmapped before a command uses it, after those enqueued so far.
  bool needs_unmapping() const { return is_mapped_ && !is_staging_; }
  void EnqueueUnmap(cl_command_queue queue);
  void EnqueueMap(cl_command_queue queue, cl_bool blocking, cl_event* event);

 private:
  struct Free {
    void operator()(void* pages) const { std::free(pages); }
  };

  Memory(const Device& device, uint64_t size) : device_(device), size_(size) {}

  void CreateBuffer(cl_mem_flags flags, void* data);
  void AllocateOnDevice();
  void AllocatePinned();
  void AllocatePages();
  void Share(void* data);
  cl_mem Lend();

  const Device& device_;
  uint64_t size_;
  std::unique_ptr<void, Free> pages_;  // outlives the buffer that is made on it
  std::optional<HostClaim> claim_;
  Owned<cl_mem> buffer_;
  uint64_t offset_ = 0;
  Owned<cl_mem> lent_;  // with Sharing::kPointers, made when it is first asked for
  std::mutex lent_mutex_;
  std::byte* host_address_ = nullptr;
  bool is_staging_ = false;
  bool is_writable_ = true;
  bool is_mapped_ = false;
};

}  // namespace sw::opencl
