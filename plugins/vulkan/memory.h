// A buffer together with the memory behind it.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "vulkan/device.h"

namespace sw::vulkan {

class Memory {
 public:
  // `kind` is an SW_MEMORY_ value.
  static std::unique_ptr<Memory> Allocate(const Device& device, uint32_t kind, uint64_t size);
  static std::unique_ptr<Memory> ImportHost(const Device& device, void* data, uint64_t size,
                                            uint32_t access);
  static std::unique_ptr<Memory> ImportNative(const Device& device,
                                              std::span<const sw_native_handle> handles,
                                              uint64_t size, uint32_t access);

  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  VkBuffer buffer() const { return buffer_; }
  VkDeviceSize offset() const { return offset_; }  // in the buffer; part of the device address
  VkDeviceAddress device_address() const { return device_address_; }  // 0 for staging memory
  void* host_address() const { return host_address_; }                // null for device memory

  uint64_t NativeHandle(std::string_view kind) const;
  sw_exported_memory Export(std::string_view kind);

  // Once memory is exported, another interface may use it between any two batches. So each batch
  // that uses it releases it to VK_QUEUE_FAMILY_EXTERNAL, and all but the first acquire it too.
  bool is_exported() const { return is_exported_; }
  bool is_released() const { return is_released_; }
  void MarkReleased() { is_released_ = true; }

 private:
  explicit Memory(const Device& device);
  void FindDeviceAddress();

  const Device& device_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceSize offset_ = 0;
  bool is_borrowed_ = false;
  bool is_exportable_ = false;
  std::atomic<bool> is_exported_ = false;
  std::atomic<bool> is_released_ = false;
  // Unless the buffer is borrowed, the memory is one of these two.
  VmaAllocation allocation_ = nullptr;
  std::optional<BlockCount::Place> imported_place_;
  Owned<VkDeviceMemory> imported_;
  VkDeviceAddress device_address_ = 0;
  void* host_address_ = nullptr;
};

}  // namespace sw::vulkan
