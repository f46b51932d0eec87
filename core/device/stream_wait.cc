// Where a stream blocks its caller: waits for work, back-pressure, and the last wait at exit.

#include <algorithm>

#include "core/base/interrupt.h"
#include "core/base/timeline.h"
#include "core/device/stream_lock.h"

namespace sw {
namespace {

// A producer waits past this many unfinished batches, or when those hold this much memory that
// nothing used before them: the pool cannot count what it has evicted but work still holds.
constexpr size_t kMostBatches = 64;
constexpr int64_t kMostFreshBytes = int64_t{256} << 20;
// One to run and one to follow it, however large they are.
constexpr size_t kAlwaysAllowedBatches = 2;

// At exit, how long the application has to signal a semaphore that the device waits for.
constexpr uint64_t kPatienceAtExitNs = 1'000'000'000;

}  // namespace

void Stream::Wait(Ticket ticket, const Deadline& deadline) {
  if (ticket == 0) return;
  timeline::Span span;  // ends after the lock
  Lock lock = Lock::ForCaller(*this);
  if (completed_ >= ticket) return;
  span.Begin({.category = "wait", .name = "wait for work", .device = device_.name()});
  InterruptTimer timer;
  const auto start = Stall::Clock::now();
  FlushForWait(lock);
  while (completed_ < ticket) {
    // Exit waits for this thread to leave the driver, which a missing signal must not prevent.
    const bool pauses = IsInterruptible() || common().native_waits > 0;
    const Deadline pause = pauses ? timer.Shorten(deadline) : deadline;
    if (in_flight_.empty()) {
      Stall::ThrowIfSince(stall_, start);
      pause.Wait(progressed_, lock);
    } else {
      const auto covers = [&](const Batch& batch) { return batch.last >= ticket; };
      const auto batch = std::ranges::find_if(in_flight_, covers);
      const Ticket value = batch == in_flight_.end() ? in_flight_.back().last : batch->last;
      WaitForDriver(value, pause.remaining_ns(), lock);
    }
    if (completed_ < ticket && timer.IsDue()) CheckInterrupt(lock);
    device_.CheckUsable();
    if (completed_ < ticket) FlushForWait(lock);
    if (completed_ < ticket && deadline.has_passed()) {
      Fail(SW_TIMEOUT, "timed out waiting for work on ", device_.name());
    }
  }
}

void Stream::Publish(Ticket ticket) {
  if (device_.traits().dlpack_stream != 0) {
    Lock lock = Lock::ForCaller(*this);
    Flush(lock);
    // Finished batches may hold other libraries' tensors, which only a poll gives back.
    if (in_flight_.size() > 1) WaitForDriver(in_flight_.front().last, 0, lock);
    if (backlog_.empty() || backlog_.front().first > ticket) return;
  }
  Wait(ticket, Deadline::Never());
}

// On a synchronous device, submitting is computing, which no interrupt or timeout could end. Work
// is in the backlog there because it was held back, so the stream's thread is running and will do
// it.
void Stream::FlushForWait(Lock& lock) {
  if (device_.traits().synchronous && HasWorker()) {
    doorbell_.Ring();
  } else {
    Flush(lock);
  }
}

bool Stream::IsFarAhead() const {
  const size_t batches = in_flight_.size() + backlog_.size();
  if (batches < kAlwaysAllowedBatches) return false;
  const int64_t most_bytes = std::min(kMostFreshBytes, device_.traits().memory_bytes / 16);
  return batches > kMostBatches || std::cmp_greater(fresh_bytes_, most_bytes);
}

void Stream::WaitForRoom(Lock& lock) {
  while (IsFarAhead() && !MayAwaitCallerLocked()) {
    const Ticket oldest = (in_flight_.empty() ? backlog_ : in_flight_).front().last;
    lock.unlock();
    {
      const timeline::Span span(
          {.category = "wait", .name = "back-pressure", .device = device_.name()});
      Wait(oldest, Deadline::Never());
    }
    lock.lock();
    device_.CheckUsable();
  }
}

bool Stream::MayAwaitCaller() {
  const Lock lock = Lock::ForCaller(*this);
  return MayAwaitCallerLocked();
}

// A gate for another stream may lead to that stream's wait for the caller.
bool Stream::MayAwaitCallerLocked() const {
  return common().native_waits > 0 ||
         (common().caller_gates > 0 && std::ranges::any_of(backlog_, &Batch::IsHeld));
}

bool Stream::AwaitsCallerLocked() const {
  return native_waits_ > 0 || std::ranges::any_of(backlog_, [](const Batch& batch) {
           return batch.IsHeld() && !batch.gate.is_internal;
         });
}

void Stream::WaitForAll(const Deadline& deadline) {
  const auto last_ticket = [&] {
    const Lock lock = Lock::ForCaller(*this);
    return last_ticket_;
  };
  Wait(last_ticket(), deadline);
}

void Stream::Synchronize(const Deadline& deadline) {
  WaitForAll(deadline);
  ReportFault();
  const Lock lock = Lock::ForCaller(*this);
  if (const std::optional<Error> failure = std::exchange(unreported_failure_, lost_)) {
    throw Error(*failure);
  }
}

void Stream::ReportFault() {
  const Lock lock = Lock::ForCaller(*this);
  if (const std::optional<Error> fault = std::exchange(unreported_fault_, {})) throw Error(*fault);
}

void Stream::Drain() {
  Lock lock = Lock::ForCaller(*this);
  Flush(lock);
  if (!in_flight_.empty()) WaitForDriver(in_flight_.back().last, 0, lock);
  if (in_flight_.empty() || common().native_waits > 0) return;
  const Ticket ticket = in_flight_.back().last;
  lock.unlock();
  Wait(ticket, Deadline::Never());
}

void Stream::Poll() {
  Lock lock = Lock::ForCaller(*this);
  if (!in_flight_.empty()) WaitForDriver(in_flight_.back().last, 0, lock);
}

Ticket Stream::Close() noexcept {
  Lock lock = Lock::ForRuntime(*this);
  if (HasWorker()) Flush(lock);  // which would otherwise do so later
  const Ticket last = in_flight_.empty() ? 0 : in_flight_.back().last;
  try {
    while (completed_ < last && !in_flight_.empty()) {
      const Ticket oldest = in_flight_.front().last;
      const bool may_never_end =
          in_flight_.front().IsNativeWait() || common().native_waits > native_waits_;
      WaitForDriver(oldest, may_never_end ? kPatienceAtExitNs : SW_WAIT_FOREVER, lock);
      if (completed_ < oldest) break;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
  }
  // While the device is open, other threads may go on calling the driver for ever.
  if (!device_.CanCallDriver()) progressed_.wait(lock, [&] { return driver_calls_ == 0; });
  return completed_;
}

}  // namespace sw
