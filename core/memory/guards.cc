#include "core/memory/guards.h"

#include <algorithm>
#include <cstring>

#include "core/base/findings.h"
#include "core/base/interrupt.h"
#include "core/base/timeline.h"
#include "core/device/device.h"

namespace sw::validation {
namespace {

constexpr uint64_t kGuardBytes = 256;
// A NaN in every float dtype that has one there, and -1 in the signed integers.
constexpr int kPoison = 0xFF;
// Not the poison, so that copying unwritten elements too far shows.
constexpr std::byte kGuard{0xB6};
// So much poison comes from the host, and the device doubles it.
constexpr uint64_t kSeedBytes = uint64_t{16} << 10;

uint64_t RearLength(const Allocation& block, uint64_t size) {
  return std::min(kGuardBytes, block.size() - size);
}

void Paint(std::byte* memory, uint64_t poison_bytes, uint64_t guard_bytes) {
  std::memset(memory, kPoison, poison_bytes);
  std::fill_n(memory + poison_bytes, guard_bytes, kGuard);
}

// Null if there is none.
const std::byte* FindDamage(const std::byte* guard, uint64_t length) {
  const std::byte* found = std::find_if(guard, guard + length, [](auto b) { return b != kGuard; });
  return found == guard + length ? nullptr : found;
}

void AddPainting(Allocation& block, uint64_t size, Allocation& staging,
                 std::vector<Command>& commands) {
  const uint64_t seed = std::min(size, kSeedBytes);
  const uint64_t rear = RearLength(block, size);
  Paint(staging.host_address(), seed, rear);
  commands.push_back(Command::Copy(staging, 0, block, size - seed, seed + rear));
  for (uint64_t done = seed; done < size; done *= 2) {
    const uint64_t length = std::min(done, size - done);
    commands.push_back(Command::Copy(block, size - length, block, size - done - length, length));
  }
}

void Enqueue(Stream& stream, std::span<Command> commands) {
  if (timeline::IsOn()) {
    const auto name = std::make_shared<const std::string>("validation");
    for (Command& command : commands) command.name = name;
  }
  stream.Enqueue(commands);
}

}  // namespace

// Judges a rear guard that has come to the host. That is no fault of the stream's, so it gives
// none.
class Guards::GuardCopy : public Verdict {
 public:
  GuardCopy(Guards& guards, Watch watch, Lease staging, Damage damage)
      : guards_(guards),
        watch_(std::move(watch)),
        staging_(std::move(staging)),
        damage_(std::move(damage)) {}

  Allocation& staging() const { return *staging_; }

  std::optional<Error> Judge() const override {
    try {
      if (!damage_) {
        guards_.InspectLocked(watch_, staging_->host_address());
        return std::nullopt;
      }
      // Another thread may have leased the block anew before the copy, and has then checked it.
      const auto found = guards_.watches_.find(watch_.block.get());
      if (found != guards_.watches_.end() && found->second.lease == watch_.lease) {
        // If the check has not waited for this, a later one finds the damage again.
        const std::shared_ptr<std::string> damage = damage_->lock();
        if (damage != nullptr || found->second.is_released) {
          const std::string text = guards_.SettleLocked(found->second, staging_->host_address());
          if (damage != nullptr) *damage += text;
        }
      }
    } catch (const std::bad_alloc&) {
      LogFinding("a buffer has been written out of bounds");
    }
    return std::nullopt;
  }

 private:
  Guards& guards_;
  const Watch watch_;
  const Lease staging_;
  const Damage damage_;  // missing if the copy precedes the block's next lease
};

bool Guards::Watch::HasFailed() const {
  const Error* failure = block->history().FailureOf(lease);
  return failure != nullptr && !failure->is_fault();
}

// Elsewhere a buffer must begin where the driver's memory does.
bool Guards::HasFrontGuards() const {
  return device_.traits().host_memory && device_.traits().synchronous;
}

Ref<Allocation> Guards::Allocate(uint64_t size) const {
  const auto largest = static_cast<uint64_t>(device_.traits().max_allocation_bytes);
  if (!HasFrontGuards() || size + (2 * kGuardBytes) > largest) {
    return Allocation::Allocate(device_, SW_MEMORY_DEVICE, std::min(size + kGuardBytes, largest));
  }
  Ref<Allocation> whole = Allocation::Allocate(device_, SW_MEMORY_DEVICE, size + (2 * kGuardBytes));
  Paint(whole->host_address(), 0, kGuardBytes);
  Ref<Allocation> block = Allocation::Import(device_, whole->host_address() + kGuardBytes,
                                             size + kGuardBytes, SW_ACCESS_READ | SW_ACCESS_WRITE);
  block->SetDeleter([](void* held) { static_cast<Allocation*>(held)->Release(); }, whole.Detach());
  return block;
}

void Guards::Arm(Allocation& block, uint64_t size, const Stream* stream) {
  std::unique_lock lock(device_.mutex());
  const bool is_idle = block.IsIdleExceptOn(nullptr);
  const bool by_host = block.host_address() != nullptr && is_idle;
  const Watch watch{Ref<Allocation>::Retain(&block), size, block.history().lease};
  const bool is_fresh = block.history().uses.empty();
  const auto last = watches_.extract(&block);
  if (last && by_host) InspectLocked(last.mapped(), block.host_address() + last.mapped().size);
  lock.unlock();

  if (by_host) {
    Paint(block.host_address(), size, RearLength(block, size));
  } else {
    std::vector<Command> commands;
    if (last && RearLength(block, last.mapped().size) > 0) {
      commands.push_back(CopyGuard(last.mapped(), std::nullopt));
    }
    const Lease staging = device_.staging().Acquire(std::min(size, kSeedBytes) + kGuardBytes);
    AddPainting(block, size, *staging, commands);
    auto* user = const_cast<Stream*>(stream);
    if (user == nullptr || (is_idle && user->IsHeld())) {
      RunApart(commands);
    } else {
      Enqueue(*user, commands);
    }
  }
  lock.lock();
  // Back-pressure counts the memory that no work has used before.
  if (is_fresh && block.IsIdleExceptOn(nullptr)) block.history().uses.clear();
  watches_.emplace(&block, watch);
}

void Guards::Release(Allocation& block) noexcept {
  try {
    {
      const std::scoped_lock lock(device_.mutex());
      const auto found = watches_.find(&block);
      if (found == watches_.end()) return;
      found->second.is_released = true;
    }
    std::string none;
    if (block.is_settled()) Check(&block, none);  // A release must not call a borrower.
  } catch (const std::exception&) {
    return;  // It stays watched, and the next wait tries again.
  }
}

void Guards::ReuseLocked(Allocation& block) noexcept {
  const auto found = watches_.find(&block);
  if (found != watches_.end() && found->second.HasFailed()) watches_.erase(found);
}

void Guards::ForgetLocked(Allocation& block) noexcept {
  const auto last = watches_.extract(&block);
  if (!last || block.host_address() == nullptr || !block.IsIdleExceptOn(nullptr)) return;
  try {
    InspectLocked(last.mapped(), block.host_address() + last.mapped().size);
  } catch (const std::bad_alloc&) {
    LogFinding("a buffer has been written out of bounds");
  }
}

void Guards::CheckIdle() {
  std::string damage;
  Check(nullptr, damage);
  constexpr size_t kLongest = 1000;
  if (!damage.empty()) Fail(SW_VALIDATION_FAILED, damage.substr(2, kLongest));
}

// Of one block, or else of all.
void Guards::Check(const Allocation* only, std::string& damage) {
  std::vector<Watch> idle;
  bool is_device_busy = false;
  {
    const std::scoped_lock lock(device_.mutex());
    auto [entry, end] =
        only != nullptr ? watches_.equal_range(only) : std::pair(watches_.begin(), watches_.end());
    while (entry != end) {
      const Watch& watch = (entry++)->second;
      Allocation& block = *watch.block;
      const bool is_busy = !block.IsIdleExceptOn(nullptr);
      is_device_busy = is_device_busy || is_busy;
      if (is_busy || watch.HasFailed()) continue;
      if (block.host_address() != nullptr) {
        damage += SettleLocked(watch, block.host_address() + watch.size);
      } else if (RearLength(block, watch.size) > 0) {
        idle.push_back(watch);
      }
    }
  }
  // The copies could wait behind another queue's work, and so past the caller's timeout.
  if (idle.empty() || is_device_busy) return;
  const auto found = std::make_shared<std::string>();
  std::vector<Command> commands;
  commands.reserve(idle.size());
  for (const Watch& watch : idle) commands.push_back(CopyGuard(watch, std::weak_ptr(found)));
  RunApart(commands);
  const std::scoped_lock lock(device_.mutex());
  damage += *found;
}

// Each finding begins with "; ".
std::string Guards::InspectLocked(const Watch& watch, const std::byte* rear) {
  Allocation& block = *watch.block;
  if (watch.HasFailed()) return {};
  std::optional<int64_t> offset;
  if (const std::byte* at = FindDamage(rear, RearLength(block, watch.size))) {
    offset = static_cast<int64_t>(watch.size) + (at - rear);
  }
  // Only a block with a front guard is imported.
  if (block.is_foreign() && block.host_address() != nullptr) {
    std::byte* front = block.host_address() - kGuardBytes;
    if (const std::byte* at = FindDamage(front, kGuardBytes)) {
      offset = at - block.host_address();
      Paint(front, 0, kGuardBytes);
    }
  }
  if (!offset) return {};
  const std::string message =
      absl::StrCat("a buffer of ", watch.size, " bytes on ", device_.name(), " has been written ",
                   *offset < 0 ? "before its start" : "past its end", ", at byte ", *offset);
  if (!watch.is_released) return "; " + message;
  LogFinding(message);
  return {};
}

// Also ends the watch, unless there is more to learn from it. The pool or the lease keeps the
// block.
std::string Guards::SettleLocked(const Watch& watch, const std::byte* rear) {
  std::string damage = InspectLocked(watch, rear);
  if (watch.is_released || !damage.empty()) watches_.erase(watch.block.get());
  return damage;
}

Command Guards::CopyGuard(const Watch& watch, Damage damage) {
  const Ref<GuardCopy> verdict =
      MakeRef<GuardCopy>(*this, watch, device_.staging().Acquire(kGuardBytes), std::move(damage));
  Command command = Command::Copy(*watch.block, watch.size, verdict->staging(), 0,
                                  RearLength(*watch.block, watch.size));
  // It is ordered as a read, but takes no notice of a fault in the block's contents.
  command.ranges[0].access = 0;
  command.verdict = verdict;
  return command;
}

void Guards::RunApart(std::span<Command> commands) {
  const Uninterruptible to_the_end;  // A release could not pass an interruption on.
  const Ref<Queue> queue = Queue::Create(device_);
  Stream& stream = queue->stream();
  Enqueue(stream, commands);
  // The device may wait for a native semaphore, or another thread have put work on a block.
  if (!stream.MayAwaitCaller()) stream.Synchronize(Deadline::Never());
}

}  // namespace sw::validation
