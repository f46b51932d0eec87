// One block of a driver's memory, and the record of the work that last used it.
//
// The record stays with the block when the pool reuses it, so new work is ordered after the old.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/base/error.h"
#include "core/base/object.h"
#include "stridewise/plugin.h"

namespace sw {

class Device;
class Stream;

// A position in the order of one stream's work. 0 is before all of it.
using Ticket = uint64_t;

// A range of bytes, in terms that show whether two ranges share any.
struct Extent {
  const void* space = nullptr;  // the allocation, or null for the process's address space
  uint64_t begin = 0;
  uint64_t end = 0;

  bool Overlaps(const Extent& other) const {
    return space == other.space && std::max(begin, other.begin) < std::min(end, other.end);
  }
  bool operator==(const Extent&) const = default;
};

// Another interface's hold on an allocation, through which work may run that no stream knows of.
// Its destructor calls that interface, and may run only once it is settled.
class Borrower {
 public:
  Borrower() = default;
  Borrower(const Borrower&) = delete;
  Borrower& operator=(const Borrower&) = delete;
  virtual ~Borrower() = default;

  // Whether all that work is known to have ended. Takes no lock and never waits.
  virtual bool IsSettled() const = 0;
  // Waits for the work of all the device's borrowers. Called with no lock held.
  virtual void WaitForWork() = 0;
};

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

  // None reaches the driver for a size of 0.
  static Ref<Allocation> Allocate(Device& device, uint32_t kind, uint64_t size);
  static Ref<Allocation> Import(Device& device, void* data, uint64_t size, uint32_t access);
  static Ref<Allocation> ImportNative(Device& device, std::span<const sw_native_handle> handles,
                                      uint64_t size, uint32_t access);
  // These two are for a driver that has the entry of that name.
  static Ref<Allocation> ImportAddress(Device& device, uint64_t address, uint64_t size);
  static Ref<Allocation> ImportExported(Device& device, const char* kind,
                                        const sw_exported_memory& block);

  Allocation(Device& device, uint64_t size) : device_(device), size_(size) {}
  ~Allocation() override;

  Device& device() const { return device_; }
  sw_driver_memory* handle() const { return handle_; }
  uint64_t size() const { return size_; }
  // Null where the host cannot address the memory. If another thread can reach its buffer, that
  // may change unless the device's mutex or a HostAccess is held.
  std::byte* host_address() const {
    return has_left_host() ? nullptr : static_cast<std::byte*>(host_address_);
  }
  // For good: from now on the host reaches the memory through copies. False, with no effect, while
  // there is a HostAccess. Needs the device's mutex.
  bool TryLeaveHost();
  bool has_left_host() const { return host_accesses_ == kLeftHost; }
  // Whether the memory is imported, and so may be part of another allocation too.
  bool is_foreign() const { return foreign_address_ != nullptr || whole_ != nullptr; }
  Extent ExtentOf(uint64_t offset, uint64_t length) const {
    const Allocation& all = whole();
    const void* base = all.foreign_address_ != nullptr ? all.foreign_address_ : all.host_address_;
    const uint64_t begin = reinterpret_cast<uintptr_t>(base) + offset_in_whole_ + offset;
    return {base == nullptr ? &all : nullptr, begin, begin + length};
  }

  // Before any use. All parts of a whole share its history, its sharers and its borrower.
  void MakePartOf(std::shared_ptr<Allocation> whole, uint64_t offset);

  // See Buffer::AddSharers.
  void AddSharers(int count);
  bool is_shared() const { return whole().sharers_ > 0; }

  // Null if there is none.
  Borrower* borrower() const { return borrower_.load(std::memory_order_acquire); }
  // It stays as long as the memory, through the pool's reuses. Of two, the first is kept.
  Borrower& SetBorrower(std::unique_ptr<Borrower> borrower);
  bool is_settled() const {
    const Borrower* other = whole().borrower();
    return other == nullptr || other->IsSettled();
  }
  // Must come before new work on the memory, with no lock held.
  void WaitForBorrower() const {
    if (!is_settled()) whole().borrower()->WaitForWork();
  }

  void SetDeleter(sw_deleter deleter, void* user_data);

  History& history() { return whole_ ? whole_->history_ : history_; }
  // Whether all unfinished work on it, if any, is on `stream`. Needs the device's mutex.
  bool IsIdleExceptOn(const Stream* stream) const;
  bool IsIdle();
  // Waits until the host may access the memory. For a read, throws its failure if it has one.
  void WaitForHost(uint32_t access);
  // As Stream::Publish, for all work on the memory. Throws its failure if it is known to have one.
  void Publish();

 private:
  friend class HostAccess;

  static constexpr int kLeftHost = -1;

  const Allocation& whole() const { return whole_ ? *whole_ : *this; }
  void MarkLive();
  // Comes after the wait for the borrower.
  absl::InlinedVector<Use, 1> UsesSoFar();
  void ThrowFailure(std::span<const Use> uses);

  Device& device_;
  const uint64_t size_;
  sw_driver_memory* handle_ = nullptr;
  bool is_live_ = false;
  std::atomic<int> host_accesses_ = 0;  // or kLeftHost
  std::atomic<int> sharers_ = 0;
  void* host_address_ = nullptr;
  void* foreign_address_ = nullptr;
  std::shared_ptr<Allocation> whole_;  // optional, and not a part itself
  uint64_t offset_in_whole_ = 0;
  std::atomic<Borrower*> borrower_ = nullptr;  // owned
  sw_deleter deleter_ = nullptr;
  void* user_data_ = nullptr;
  History history_;
};

// Keeps an allocation's host address, if it has one, valid. The allocation must outlast it.
class HostAccess {
 public:
  HostAccess() = default;
  explicit HostAccess(Allocation& memory);
  HostAccess(HostAccess&& other) noexcept : memory_(std::exchange(other.memory_, nullptr)) {}
  HostAccess& operator=(HostAccess&& other) noexcept {
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~HostAccess() {
    if (memory_ != nullptr) --memory_->host_accesses_;
  }

  explicit operator bool() const { return memory_ != nullptr; }
  std::byte* address() const { return memory_ != nullptr ? memory_->host_address() : nullptr; }

 private:
  Allocation* memory_ = nullptr;
};

}  // namespace sw
