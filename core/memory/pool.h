// Keeps released memory for reuse, since fresh memory costs a driver call and page faults.
//
// The pool gives memory back when it holds much more than the program has had in use, when a budget
// or the driver runs out, and on request.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "core/memory/allocation.h"

namespace sw {

class Pool;
namespace validation {
class Guards;
}  // namespace validation

// The use of an allocation, which returns to its pool, if it has one, when the lease ends. Work may
// still be running on it then.
class Lease {
 public:
  Lease() = default;
  explicit Lease(Ref<Allocation> allocation, Pool* pool = nullptr, int64_t size_class = 0)
      : allocation_(std::move(allocation)), pool_(pool), size_class_(size_class) {}
  Lease(Lease&&) = default;
  Lease& operator=(Lease&& other) noexcept {
    std::swap(allocation_, other.allocation_);
    std::swap(pool_, other.pool_);
    std::swap(size_class_, other.size_class_);
    return *this;
  }
  ~Lease();

  Allocation& operator*() const { return *allocation_; }
  Allocation* operator->() const { return allocation_.get(); }

 private:
  Ref<Allocation> allocation_;
  Pool* pool_ = nullptr;
  int64_t size_class_ = 0;  // what the pool counts: the allocation's size without any guard bytes
};

class Pool {
 public:
  struct Statistics {
    int64_t bytes_in_use = 0;
    int64_t peak_bytes_in_use = 0;
    int64_t bytes_pooled = 0;
    int64_t allocations = 0;
    int64_t allocated_bytes = 0;
  };

  Pool(Device& device, uint32_t kind);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  // `stream` is where the memory will be used first, so unfinished work there does no harm. Without
  // one the memory is idle.
  Lease Acquire(uint64_t size, const Stream* stream = nullptr);
  void Trim();
  void SetBudget(uint64_t bytes);
  Statistics statistics() const;
  // Under validation, fails if idle memory has been written out of bounds. For after a wait.
  void CheckGuards();

 private:
  friend class Lease;

  struct Entry {
    Ref<Allocation> allocation;
    int64_t released_at;
  };
  // To be dropped once the lock is released.
  using Evicted = std::vector<Ref<Allocation>>;

  Ref<Allocation> Reuse(int64_t size, const Stream* stream);
  Ref<Allocation> AllocateFresh(int64_t size);
  void Reserve(int64_t size);
  void Recycle(Ref<Allocation> allocation, int64_t size) noexcept;
  void CountLease(int64_t size);
  void EvictDownTo(int64_t bytes_pooled, Evicted& evicted);
  int64_t budget() const;

  Device& device_;
  const uint32_t kind_;
  const std::unique_ptr<validation::Guards> guards_;  // only under validation

  // Guarded by the device's mutex.
  std::map<int64_t, std::deque<Entry>> free_;  // by size, oldest first
  Statistics statistics_;
  int64_t budget_ = 0;
  int64_t clock_ = 0;
};

}  // namespace sw
