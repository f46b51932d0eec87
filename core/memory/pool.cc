#include "core/memory/pool.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/base/settings.h"
#include "core/device/device.h"
#include "core/validation/guards.h"

namespace sw {
namespace {

constexpr uint64_t kSmallestBlock = 256;
// However little the program has used, the pool may grow to this.
constexpr int64_t kAlwaysAllowed = int64_t{64} << 20;

// Sixteen sizes for each power of two, so at most 6% is wasted.
uint64_t RoundToSizeClass(uint64_t size) {
  const uint64_t step = std::max(std::bit_floor(size) / 16, kSmallestBlock);
  return (size + step - 1) / step * step;
}

}  // namespace

Lease::~Lease() {
  if (allocation_ && pool_ != nullptr) pool_->Recycle(std::move(allocation_), size_class_);
}

Pool::Pool(Device& device, uint32_t kind)
    : device_(device),
      kind_(kind),
      // Guards wait for copies of their own, which an application's queue may hold back for good.
      guards_(Validating() && kind == SW_MEMORY_DEVICE && !device.is_adopted()
                  ? std::make_unique<validation::Guards>(device)
                  : nullptr) {}

Pool::~Pool() = default;

Lease Pool::Acquire(uint64_t size, const Stream* stream) {
  device_.CheckUsable();
  if (size == 0) return Lease(Allocation::Allocate(device_, kind_, 0));
  const auto largest = static_cast<uint64_t>(device_.traits().max_allocation_bytes);
  if (size > largest) {
    Fail(SW_OUT_OF_MEMORY, "cannot allocate ", size, " bytes: the largest allocation on ",
         device_.name(), " is ", largest, " bytes");
  }
  const auto rounded = static_cast<int64_t>(std::min(RoundToSizeClass(size), largest));
  Ref<Allocation> allocation = Reuse(rounded, stream);
  if (!allocation) {
    device_.Reclaim(/*wait=*/false);
    allocation = Reuse(rounded, stream);
  }
  Lease lease(allocation ? std::move(allocation) : AllocateFresh(rounded), this, rounded);
  if (guards_) guards_->Arm(*lease, size, stream);
  return lease;
}

Ref<Allocation> Pool::Reuse(int64_t size, const Stream* stream) {
  const std::scoped_lock lock(device_.mutex());
  const auto found = free_.find(size);
  if (found == free_.end() || found->second.empty()) return {};
  // The newest is the likeliest to be in a cache, and the oldest to be idle.
  std::deque<Entry>& entries = found->second;
  const bool newest = entries.back().allocation->IsIdleExceptOn(stream);
  if (!newest && !entries.front().allocation->IsIdleExceptOn(stream)) return {};
  Ref<Allocation> allocation = std::move((newest ? entries.back() : entries.front()).allocation);
  newest ? entries.pop_back() : entries.pop_front();
  if (guards_) guards_->ReuseLocked(*allocation);
  ++allocation->history().lease;
  if (allocation->IsIdleExceptOn(nullptr)) allocation->history().failure.reset();
  statistics_.bytes_pooled -= size;
  statistics_.bytes_in_use += size;
  CountLease(size);
  return allocation;
}

Ref<Allocation> Pool::AllocateFresh(int64_t size) {
  Reserve(size);
  const auto ask_driver = [&] {
    return guards_ ? guards_->Allocate(size) : Allocation::Allocate(device_, kind_, size);
  };
  const auto allocate = [&] {
    try {
      return ask_driver();
    } catch (const Error& error) {
      if (error.code() != SW_OUT_OF_MEMORY) throw;
    }
    Trim();
    return ask_driver();
  };
  try {
    Ref<Allocation> allocation = allocate();
    const std::scoped_lock lock(device_.mutex());
    CountLease(size);
    return allocation;
  } catch (...) {
    const std::scoped_lock lock(device_.mutex());
    statistics_.bytes_in_use -= size;
    throw;
  }
}

// Counts the bytes as in use, and makes room for them.
void Pool::Reserve(int64_t size) {
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  if (size > budget() - statistics_.bytes_in_use) {
    Fail(SW_OUT_OF_MEMORY, "cannot allocate ", size, " bytes on ", device_.name(), ": ",
         statistics_.bytes_in_use, " of its ", budget(), " bytes are in use");
  }
  const int64_t in_use = statistics_.bytes_in_use + size;
  const int64_t peak = std::max(statistics_.peak_bytes_in_use, in_use);
  EvictDownTo(std::min(budget(), std::max(2 * peak, kAlwaysAllowed)) - in_use, evicted);
  statistics_.bytes_in_use = in_use;
}

void Pool::Recycle(Ref<Allocation> allocation, int64_t size) noexcept {
  if (!device_.CanCallDriver()) return;
  if (guards_) guards_->Release(*allocation);
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  statistics_.bytes_in_use -= size;
  try {
    std::deque<Entry>& entries = free_[size];
    entries.emplace_back();  // First, so that a failure does not free the block under the lock.
    entries.back() = {std::move(allocation), ++clock_};
    statistics_.bytes_pooled += size;
    // Other programs need the device too, and a host that overcommits never reports pressure.
    EvictDownTo(std::min(device_.traits().memory_bytes / 4, budget() - statistics_.bytes_in_use),
                evicted);
  } catch (const std::bad_alloc&) {
    // The block goes back to the driver instead.
    if (guards_ && allocation) guards_->ForgetLocked(*allocation);
  }
}

void Pool::Trim() {
  device_.Reclaim(/*wait=*/true);
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  EvictDownTo(0, evicted);
  free_.clear();
  statistics_.peak_bytes_in_use = statistics_.bytes_in_use;
}

void Pool::SetBudget(uint64_t bytes) {
  device_.CheckUsable();
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  budget_ = static_cast<int64_t>(std::min<uint64_t>(bytes, std::numeric_limits<int64_t>::max()));
  EvictDownTo(budget() - statistics_.bytes_in_use, evicted);
}

Pool::Statistics Pool::statistics() const {
  const std::scoped_lock lock(device_.mutex());
  return statistics_;
}

void Pool::CheckGuards() {
  if (guards_) guards_->CheckIdle();
}

void Pool::CountLease(int64_t size) {
  statistics_.peak_bytes_in_use = std::max(statistics_.peak_bytes_in_use, statistics_.bytes_in_use);
  statistics_.allocated_bytes += size;
  ++statistics_.allocations;
}

void Pool::EvictDownTo(int64_t bytes_pooled, Evicted& evicted) {
  while (statistics_.bytes_pooled > std::max<int64_t>(bytes_pooled, 0)) {
    const auto oldest = std::ranges::min_element(free_, {}, [](const auto& sized) {
      const std::deque<Entry>& entries = sized.second;
      return entries.empty() ? std::numeric_limits<int64_t>::max() : entries.front().released_at;
    });
    evicted.push_back(oldest->second.front().allocation);
    if (guards_) guards_->ForgetLocked(*evicted.back());
    oldest->second.pop_front();
    statistics_.bytes_pooled -= oldest->first;
  }
}

int64_t Pool::budget() const { return budget_ > 0 ? budget_ : device_.traits().memory_bytes; }

}  // namespace sw
