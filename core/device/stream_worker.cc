// The thread that a stream runs while it is held back or owes a signal.

#include <thread>

#include "core/base/platform.h"
#include "core/device/stream_lock.h"

namespace sw {
namespace {

constexpr uint64_t kWorkerPollNs = 500'000;
constexpr uint64_t kWorkerLingerNs = 20'000'000;
constexpr int64_t kFailuresKeptQuiet = 3;

}  // namespace

bool Stream::HasWorker() const { return worker_generation_ == ForkGeneration(); }

void Stream::EnsureWorker() {
  if (!HasWorker()) {
    StartThread("sw-queue", [this] { Work(); });
    worker_generation_ = ForkGeneration();
  }
  doorbell_.Ring();
}

void Stream::Work() noexcept {
  NeverShutOutThisThread();
  Lock lock = Lock::ForRuntime(*this);
  int64_t failures = 0;
  while (device_.CanCallDriver()) {
    try {
      if (!WorkOnce(lock)) break;
      failures = 0;
    } catch (const Error& error) {
      // The work may still be running, so there is nothing for it but to ask the driver again.
      if (++failures > kFailuresKeptQuiet) Announce({error});
      lock.unlock();
      doorbell_.Wait(Deadline::After(kWorkerPollNs));
      lock.lock();
    }
  }
  worker_generation_.reset();
}

// False when there has been nothing to do for a while.
bool Stream::WorkOnce(Lock& lock) {
  Flush(lock);
  if (!signals_.empty() && !in_flight_.empty()) {
    WaitForDriver(in_flight_.front().last, kWorkerPollNs, lock);
    return true;
  }
  if (!backlog_.empty() && backlog_.front().IsHeld()) {
    if (const std::optional<Stall> stall = backlog_.front().gate.semaphore->stall()) {
      Announce(*stall);
    }
  }
  const auto is_idle = [&] { return signals_.empty() && backlog_.empty(); };
  const Deadline deadline = is_idle() ? Deadline::After(kWorkerLingerNs) : Deadline::Never();
  lock.unlock();
  const bool rung = doorbell_.Wait(deadline);
  lock.lock();
  return rung || !is_idle();
}

// To all who wait for this stream, who in turn tell those who wait for them.
void Stream::Announce(const Stall& stall) {
  if (completed_ == last_ticket_ || (stall_ && stall_->time >= stall.time)) return;
  stall_ = stall;
  progressed_.notify_all();
  for (const auto& [ticket, point] : signals_) point.semaphore->Announce(stall);
}

}  // namespace sw
