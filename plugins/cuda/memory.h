// Device memory or pinned host memory of the plugin's, or device memory that is another's. The host
// and all GPUs share one address space, so each is just an address.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string_view>

#include "cuda/device.h"

namespace sw::cuda {

class Memory {
 public:
  static constexpr int64_t kForeignDlpackType = 2;  // kDLCUDA

  // `kind` is an SW_MEMORY_ value.
  static std::unique_ptr<Memory> Allocate(const Device& device, uint32_t kind, uint64_t size);
  static std::unique_ptr<Memory> ImportNative(const Device& device,
                                              std::span<const sw_native_handle> handles,
                                              uint64_t size, uint32_t access);
  static std::unique_ptr<Memory> ImportAddress(const Device& device, Address address,
                                               uint64_t size);
  static std::unique_ptr<Memory> ImportExported(const Device& device, std::string_view kind,
                                                const sw_exported_memory& block);

  explicit Memory(const Device& device);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  static Address AddressOf(const sw_driver_memory* handle, uint64_t offset) {
    const auto& memory = *reinterpret_cast<const Memory*>(handle);
    return memory.base_ + memory.offset_ + offset;
  }
  void* host_address() const { return pinned_.get(); }
  // As memory_address.
  Address Lend();
  uint64_t NativeHandle(std::string_view kind) const;

 private:
  const Device& device_;
  // A mapping of external memory is freed as an allocation is, before that memory is destroyed.
  Owned<ExternalMemory, &Api::cuDestroyExternalMemory> external_;
  Owned<Address, &Api::cuMemFree> allocated_;
  Owned<void*, &Api::cuMemFreeHost> pinned_;
  Address base_ = 0;
  uint64_t offset_ = 0;
  std::atomic<bool> is_lent_ = false;
};

}  // namespace sw::cuda
