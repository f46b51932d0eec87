// One block of a driver's memory, and the record of the work that last used it.
//
// The record stays with the block when the pool reuses it, so new work is ordered after the old.
#pragma once

#include <cstddef>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/base/error.h"
#include "core/base/object.h"
#include "stridewise/plugin.h"

namespace sw {

class Device;
class Stream;

// A position in the order of one stream's work. 0 is before all of it.
using Ticket = uint64_t;

class Allocation : public RefCounted {
 public:
  struct Use {
    Stream* stream;
    Ticket last_use = 0;
    Ticket last_write = 0;

    // What must end before the memory is accessed in that way.
    Ticket Before(uint32_t access) const {
      return (access & SW_ACCESS_WRITE) != 0 ? last_use : last_write;
    }
  };

  // Guarded by the device's mutex.
  struct History {
    // Records that work which was to write the memory for one of its leases has failed.
    void MarkFailed(uint64_t failed_lease, const Error& error);
    // Null unless that lease's contents are in doubt.
    const Error* FailureOf(uint64_t some_lease) const;

    absl::InlinedVector<Use, 1> uses;
    uint64_t lease = 0;  // counts the pool's reuses; earlier leases' work may still be to come
    std::optional<Error> failure;
    uint64_t first_failed_lease = 0;
    uint64_t last_failed_lease = 0;
  };

  // Neither reaches the driver for a size of 0.
  static Ref<Allocation> Allocate(Device& device, uint32_t kind, uint64_t size);
  static Ref<Allocation> Import(Device& device, void* data, uint64_t size, uint32_t access);

  Allocation(Device& device, uint64_t size) : device_(device), size_(size) {}
  ~Allocation() override;

  Device& device() const { return device_; }
  sw_driver_memory* handle() const { return handle_; }
  uint64_t size() const { return size_; }
  // Null where the host cannot address the memory.
  std::byte* host_address() const { return static_cast<std::byte*>(host_address_); }
  // Null unless the memory is imported, and so may be part of another allocation too.
  std::byte* foreign_address() const { return static_cast<std::byte*>(foreign_address_); }

  void SetDeleter(sw_deleter deleter, void* user_data);

  History& history() { return history_; }
  // Whether all unfinished work on it, if any, is on `stream`. Needs the device's mutex.
  bool IsIdleExceptOn(const Stream* stream) const;
  bool IsIdle() const;
  // Waits until the host may access the memory. For a read, throws its failure if it has one.
  void WaitForHost(uint32_t access);

 private:
  Device& device_;
  const uint64_t size_;
  sw_driver_memory* handle_ = nullptr;
  bool is_live_ = false;
  void* host_address_ = nullptr;
  void* foreign_address_ = nullptr;
  sw_deleter deleter_ = nullptr;
  void* user_data_ = nullptr;
  History history_;
};

}  // namespace sw
