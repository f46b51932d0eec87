// One allocation of device, shared or host memory, or a part of an application's.
//
// None is made resident explicitly. A command's own memory becomes so by itself, and on i915 each
// submission takes a time that is quadratic in the number of allocations that were made resident.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "level_zero/device.h"

namespace sw::level_zero {

class Memory {
 public:
  // `kind` is an SW_MEMORY_ value.
  static std::unique_ptr<Memory> Allocate(const Device& device, uint32_t kind, uint64_t size);
  static std::unique_ptr<Memory> ImportNative(const Device& device,
                                              std::span<const sw_native_handle> handles,
                                              uint64_t size, uint32_t access);
  static const Memory& Of(const sw_driver_memory* handle) {
    return *reinterpret_cast<const Memory*>(handle);
  }

  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  bool is_staging() const { return is_staging_; }
  // Of the whole allocation, even if this is a part.
  uint64_t allocation_bytes() const { return allocation_bytes_; }
  void* DeviceAddress(uint64_t offset) const {
    return static_cast<std::byte*>(address_) + offset_ + offset;
  }
  void* host_address() const {
    return is_staging_ || device_.physical().shares_memory() ? address_ : nullptr;
  }
  uint64_t NativeHandle(std::string_view kind) const;

 private:
  Memory(const Device& device, bool is_staging, uint64_t size);
  Memory(const Device& device, void* address, uint64_t size, uint64_t offset)
      : device_(device),
        is_borrowed_(true),
        address_(address),
        allocation_bytes_(size),
        offset_(offset) {}

  const Device& device_;
  bool is_staging_ = false;
  bool is_borrowed_ = false;
  void* address_ = nullptr;  // of the whole allocation
  uint64_t allocation_bytes_;
  uint64_t offset_ = 0;
};

}  // namespace sw::level_zero
