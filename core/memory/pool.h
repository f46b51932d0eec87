// Keeps released memory for reuse, since fresh memory costs a driver call and page faults.
//
// The pool gives memory back when it holds much more than the program has had in use, when a budget
// or the driver runs out, and on request. It also learns what is worth keeping, as glibc's malloc
// does: a request for a size that it has evicted shows a loop. Any other request evicts as much as
// it adds. Host memory, which the rest of the process needs too, is kept only as far as loops have
// asked for it again, and only until it has lain idle for a while (pool_idle.cc).
//
// A block that has a borrower is reused or freed only once it is settled. The end of a lease does
// neither, and waits for nothing, since it may come in a deleter that must not call the borrower.
#pragma once

#include <chrono>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <optional>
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
  // For memory that is released as soon as its work is enqueued. It may be a larger block, so that
  // plans whose arenas differ in size can take turns with one.
  Lease AcquireScratch(uint64_t size, const Stream& stream);
  // What Acquire rounds a size up to.
  uint64_t BlockSize(uint64_t size) const;
  void Trim();
  void SetBudget(uint64_t bytes);
  Statistics statistics() const;
  // Under validation, fails if idle memory has been written out of bounds. For after a wait.
  void CheckGuards();

 private:
  friend class Lease;

  // However little the program has used, the pool may grow to this.
  static constexpr int64_t kAlwaysAllowed = int64_t{64} << 20;
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  struct Shelf {
    int64_t size;
    bool has_borrower;

    auto operator<=>(const Shelf&) const = default;
  };
  struct Entry {
    Ref<Allocation> allocation;
    int64_t released_at;
  };
  // What the pool has learnt about the program since the last trim.
  struct Demand {
    std::map<int64_t, int64_t> evicted_blocks;  // by size, less those that were asked for again
    int64_t reused_bytes = 0;                   // of the blocks that were asked for again
    int64_t growth = 0;  // the bytes of other fresh blocks, less those evicted to make up for them
    // Of the evicted blocks that malloc may still hold, less the fresh ones that it may have given.
    int64_t heap_bytes = 0;
    std::chrono::seconds patience{1};  // with an idle block
    bool has_timed_out = false;        // whether a block has been evicted for being idle
  };
  // To be dropped once the lock is released.
  using Evicted = std::vector<Ref<Allocation>>;

  Lease Acquire(uint64_t size, const Stream* stream, int64_t most_oversize);
  // The size is a size class, and `largest` the largest that may serve.
  std::optional<Lease> Reuse(int64_t size, int64_t largest, const Stream* stream);
  Ref<Allocation> TakeReady(std::deque<Entry>& entries, const Stream* stream);
  bool NeedsBorrowedBlocks(int64_t size) const;
  void SettleBorrowers();
  void Shrink();
  Ref<Allocation> AllocateFresh(int64_t size);
  void Reserve(int64_t size);
  bool NoteIfEvicted(int64_t size);
  void EvictForGrowth(int64_t size, Evicted& evicted);
  void Recycle(Ref<Allocation> allocation, int64_t size) noexcept;
  void CountLease(int64_t size);
  // Takes the oldest blocks first, and none that was released after `released_by`.
  void EvictDownTo(int64_t bytes_pooled, Evicted& evicted, bool spares_borrowed = false,
                   int64_t released_by = kNever);
  // The most that may be pooled: at any time, and beside a fresh block of that size.
  int64_t MostPooled() const;
  int64_t MostPooledBeside(int64_t size) const;
  int64_t budget() const;

  // These two need the device's mutex. The second starts the thread unless it runs.
  bool HasHostMemoryToGiveBack() const;
  void WatchIdleBlocks() noexcept;
  void Watch() noexcept;
  void EvictIdle(int64_t released_by) noexcept;

  Device& device_;
  const uint32_t kind_;
  const bool is_host_memory_;
  const std::unique_ptr<validation::Guards> guards_;  // only under validation
  std::atomic<bool> must_shrink_ = false;

  // Guarded by the device's mutex.
  std::map<Shelf, std::deque<Entry>> free_;  // oldest first
  Statistics statistics_;
  int64_t budget_ = 0;
  int64_t clock_ = 0;
  Demand demand_;
  std::optional<uint32_t> watcher_generation_;  // the fork generation in which the thread runs
};

}  // namespace sw
