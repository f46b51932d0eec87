// One allocation of device, shared or host memory, resident on its device.
#pragma once

#include <cstddef>
#include <memory>

#include "level_zero/device.h"

namespace sw::level_zero {

class Memory {
 public:
  // `kind` is an SW_MEMORY_ value.
  static std::unique_ptr<Memory> Allocate(const Device& device, uint32_t kind, uint64_t size);
  static const Memory& Of(const sw_driver_memory* handle) {
    return *reinterpret_cast<const Memory*>(handle);
  }

  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  bool is_staging() const { return is_staging_; }
  void* DeviceAddress(uint64_t offset) const { return static_cast<std::byte*>(address_) + offset; }
  void* host_address() const {
    return is_staging_ || device_.physical().shares_memory() ? address_ : nullptr;
  }

 private:
  Memory(const Device& device, bool is_staging, uint64_t size);

  const Device& device_;
  bool is_staging_;
  void* address_ = nullptr;
};

}  // namespace sw::level_zero
