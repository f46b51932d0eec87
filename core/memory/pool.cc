#include "core/memory/pool.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "core/base/platform.h"
#include "core/base/settings.h"
#include "core/device/device.h"
#include "core/memory/guards.h"

namespace sw {
namespace {

constexpr uint64_t kSmallestBlock = 256;
// Scratch memory may be a block of up to so many times its size.
constexpr int64_t kMostScratchOversize = 4;
constexpr std::chrono::seconds kMostPatience{16};
// Larger blocks of host memory are mapped, and so go straight back to the system when freed.
constexpr int64_t kLargestHeapBlock = int64_t{32} << 20;
// A wait for borrowers holds up work that has nothing to do with us, so it is made for this many
// blocks of a size at once.
constexpr size_t kBlocksWorthSettling = 8;

// Sixteen sizes for each power of two, so at most 6% is wasted.
uint64_t RoundToSizeClass(uint64_t size) {
  const uint64_t step = std::max(std::bit_floor(size) / 16, kSmallestBlock);
  return (size + step - 1) & ~(step - 1);
}

}  // namespace

Lease::~Lease() {
  if (allocation_ && pool_ != nullptr) pool_->Recycle(std::move(allocation_), size_class_);
}

Pool::Pool(Device& device, uint32_t kind)
    : device_(device),
      kind_(kind),
      is_host_memory_(device.traits().host_memory || device.traits().type == "cpu"),
      // Guards wait for copies of their own, which an application's queue may hold back for good.
      guards_(Validating() && kind == SW_MEMORY_DEVICE && !device.is_adopted()
                  ? std::make_unique<validation::Guards>(device)
                  : nullptr) {}

Pool::~Pool() = default;

Lease Pool::Acquire(uint64_t size, const Stream* stream) { return Acquire(size, stream, 1); }

Lease Pool::AcquireScratch(uint64_t size, const Stream& stream) {
  return Acquire(size, &stream, kMostScratchOversize);
}

uint64_t Pool::BlockSize(uint64_t size) const {
  return std::min<uint64_t>(RoundToSizeClass(size), device_.traits().max_allocation_bytes);
}

Lease Pool::Acquire(uint64_t size, const Stream* stream, int64_t most_oversize) {
  device_.CheckUsable();
  if (size == 0) return Lease(Allocation::Allocate(device_, kind_, 0));
  const auto largest = static_cast<uint64_t>(device_.traits().max_allocation_bytes);
  if (size > largest) {
    Fail(SW_OUT_OF_MEMORY, "cannot allocate ", size, " bytes: the largest allocation on ",
         device_.name(), " is ", largest, " bytes");
  }
  const auto rounded = static_cast<int64_t>(BlockSize(size));
  const int64_t largest_reused = std::min(rounded, kNever / kMostScratchOversize) * most_oversize;
  if (must_shrink_) Shrink();
  std::optional<Lease> lease = Reuse(rounded, largest_reused, stream);
  if (!lease) {
    if (NeedsBorrowedBlocks(rounded)) SettleBorrowers();
    device_.Reclaim(/*wait=*/false);
    lease = Reuse(rounded, largest_reused, stream);
  }
  if (!lease) lease.emplace(AllocateFresh(rounded), this, rounded);
  if (guards_) guards_->Arm(**lease, size, stream);
  return *std::move(lease);
}

// Flattened under AddressSanitizer, this would grow to megabytes and take minutes to compile.
#ifndef __SANITIZE_ADDRESS__
[[gnu::flatten]]
#endif
std::optional<Lease> Pool::Reuse(int64_t size, int64_t largest, const Stream* stream) {
  const std::scoped_lock lock(device_.mutex());
  for (auto shelved = free_.lower_bound({size, false});
       shelved != free_.end() && shelved->first.size <= largest; ++shelved) {
    Ref<Allocation> allocation = TakeReady(shelved->second, stream);
    if (!allocation) continue;
    const int64_t block_size = shelved->first.size;
    statistics_.bytes_pooled -= block_size;
    statistics_.bytes_in_use += block_size;
    CountLease(size);
    return Lease(std::move(allocation), this, block_size);
  }
  return std::nullopt;
}

Ref<Allocation> Pool::TakeReady(std::deque<Entry>& entries, const Stream* stream) {
  const auto is_ready = [&](const Entry& entry) {
    return (device_.has_no_history() || entry.allocation->IsIdleExceptOn(stream)) &&
           entry.allocation->is_settled();
  };
  if (entries.empty()) return {};
  // The newest is the likeliest to be in a cache, and the oldest to be idle.
  const bool newest = is_ready(entries.back());
  if (!newest && !is_ready(entries.front())) return {};
  Ref<Allocation> allocation = std::move((newest ? entries.back() : entries.front()).allocation);
  newest ? entries.pop_back() : entries.pop_front();
  if (guards_) guards_->ReuseLocked(*allocation);
  Allocation::History& history = allocation->history();
  ++history.lease;
  if (history.failure && allocation->IsIdleExceptOn(nullptr)) history.failure.reset();
  return allocation;
}

bool Pool::NeedsBorrowedBlocks(int64_t size) const {
  const std::scoped_lock lock(device_.mutex());
  const auto found = free_.find({size, true});
  return statistics_.bytes_pooled > MostPooledBeside(size) ||
         (found != free_.end() && found->second.size() >= kBlocksWorthSettling);
}

void Pool::SettleBorrowers() {
  Ref<Allocation> unsettled;
  {
    const std::scoped_lock lock(device_.mutex());
    for (const auto& [shelf, entries] : free_) {
      if (!shelf.has_borrower || unsettled) continue;
      const auto found = std::ranges::find_if(
          entries, [](const Entry& entry) { return !entry.allocation->is_settled(); });
      if (found != entries.end()) unsettled = found->allocation;
    }
  }
  try {
    if (unsettled) unsettled->WaitForBorrower();
  } catch (const Error&) {
    return;  // It is no fault of the caller's. What is still unsettled stays here.
  }
}

void Pool::Shrink() {
  must_shrink_ = false;
  SettleBorrowers();
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  EvictDownTo(MostPooled(), evicted);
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
  if (!NoteIfEvicted(size)) EvictForGrowth(size, evicted);
  EvictDownTo(MostPooledBeside(size), evicted);
  statistics_.bytes_in_use += size;
  if (size <= kLargestHeapBlock) demand_.heap_bytes -= std::min(demand_.heap_bytes, size);
}

// Whether a block of that size had been evicted. If so, the pool will keep more, and for longer.
bool Pool::NoteIfEvicted(int64_t size) {
  const auto found = demand_.evicted_blocks.find(size);
  if (found == demand_.evicted_blocks.end()) return false;
  if (--found->second == 0) demand_.evicted_blocks.erase(found);
  if (!is_host_memory_) return true;
  // Under a limit on the address space, most of what is left stays free for other libraries.
  const int64_t room = std::min(AddressSpaceLeft(), device_.traits().memory_bytes) +
                       statistics_.bytes_in_use + statistics_.bytes_pooled;
  demand_.reused_bytes = std::min(demand_.reused_bytes + size, room / 4);
  if (std::exchange(demand_.has_timed_out, false)) {
    demand_.patience = std::min(2 * demand_.patience, kMostPatience);
  }
  return true;
}

// Small blocks add up until they are worth an eviction. What that frees beyond them is credited to
// later ones, so that a loop which also grows does not lose a large block in every round.
void Pool::EvictForGrowth(int64_t size, Evicted& evicted) {
  const int64_t before = statistics_.bytes_pooled;
  demand_.growth = std::min(demand_.growth + size, before);
  if (demand_.growth <= kAlwaysAllowed) return;
  EvictDownTo(before - demand_.growth, evicted);
  demand_.growth -= before - statistics_.bytes_pooled;
}

void Pool::Recycle(Ref<Allocation> allocation, int64_t size) noexcept {
  if (!device_.CanCallDriver()) return;
  if (guards_) guards_->Release(*allocation);
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  statistics_.bytes_in_use -= size;
  const int64_t most = MostPooled();
  try {
    // A block that cannot be kept goes at once, so that it does not push out the others first.
    const bool is_too_large = size > most && allocation->borrower() == nullptr;
    if (is_too_large) ++demand_.evicted_blocks[size];
    // One that has left the host would deny its next array to the host.
    if (is_too_large || allocation->has_left_host()) {
      if (guards_) guards_->ForgetLocked(*allocation);
      return;
    }
    std::deque<Entry>& entries = free_[{size, allocation->borrower() != nullptr}];
    entries.emplace_back();  // First, so that a failure does not free the block under the lock.
    entries.back() = {std::move(allocation), ++clock_};
    statistics_.bytes_pooled += size;
    if (statistics_.bytes_pooled > most) EvictDownTo(most, evicted, /*spares_borrowed=*/true);
    if (statistics_.bytes_pooled > most) must_shrink_ = true;
    if (HasHostMemoryToGiveBack()) WatchIdleBlocks();
  } catch (const std::bad_alloc&) {
    // The block goes back to the driver instead, or is lost if that would call a borrower.
    if (guards_ && allocation) guards_->ForgetLocked(*allocation);
    if (allocation && allocation->borrower() != nullptr) std::ignore = allocation.Detach();
  }
}

void Pool::Trim() {
  device_.Reclaim(/*wait=*/true);
  SettleBorrowers();
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  EvictDownTo(0, evicted);
  // Blocks that a borrower may still be using remain.
  std::erase_if(free_, [](const auto& shelf) { return shelf.second.empty(); });
  statistics_.peak_bytes_in_use = statistics_.bytes_in_use;
  demand_ = {};
}

void Pool::SetBudget(uint64_t bytes) {
  device_.CheckUsable();
  {
    const std::scoped_lock lock(device_.mutex());
    budget_ = static_cast<int64_t>(std::min<uint64_t>(bytes, std::numeric_limits<int64_t>::max()));
    if (statistics_.bytes_pooled <= MostPooled()) return;
  }
  Shrink();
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

void Pool::EvictDownTo(int64_t bytes_pooled, Evicted& evicted, bool spares_borrowed,
                       int64_t released_by) {
  const auto turn = [&](const auto& shelved) {
    const auto& [shelf, entries] = shelved;
    const bool stays = entries.empty() || (spares_borrowed && shelf.has_borrower) ||
                       !entries.front().allocation->is_settled();
    return stays ? kNever : entries.front().released_at;
  };
  while (statistics_.bytes_pooled > std::max<int64_t>(bytes_pooled, 0)) {
    const auto oldest = std::ranges::min_element(free_, {}, turn);
    if (turn(*oldest) == kNever || turn(*oldest) > released_by) return;
    ++demand_.evicted_blocks[oldest->first.size];
    evicted.push_back(oldest->second.front().allocation);
    if (guards_) guards_->ForgetLocked(*evicted.back());
    oldest->second.pop_front();
    statistics_.bytes_pooled -= oldest->first.size;
    if (oldest->first.size <= kLargestHeapBlock) demand_.heap_bytes += oldest->first.size;
  }
}

// Other programs need the device too, and a host that overcommits never reports pressure.
int64_t Pool::MostPooled() const {
  int64_t most = device_.traits().memory_bytes / 4;
  if (is_host_memory_) most = std::min(most, kAlwaysAllowed + demand_.reused_bytes);
  return std::clamp<int64_t>(budget() - statistics_.bytes_in_use, 0, most);
}

int64_t Pool::MostPooledBeside(int64_t size) const {
  const int64_t in_use = statistics_.bytes_in_use + size;
  const int64_t peak = std::max(statistics_.peak_bytes_in_use, in_use);
  return std::min(budget(), std::max(2 * peak, kAlwaysAllowed)) - in_use;
}

int64_t Pool::budget() const { return budget_ > 0 ? budget_ : device_.traits().memory_bytes; }

}  // namespace sw
