// The thread that a stream runs while it is held back or owes a signal.

#include <thread>

#include "core/base/platform.h"
#include "core/device/stream_lock.h"

namespace sw {
namespace {

constexpr uint64_t kWorkerPollNs = 500'000;
constexpr uint64_t kWorkerLingerNs = 20'000'000;

}  // namespace

void Stream::EnsureWorker() {
  if (worker_generation_ != ForkGeneration()) {
    std::thread([this] { Work(); }).detach();
    worker_generation_ = ForkGeneration();
  }
  doorbell_.Ring();
}

void Stream::Work() noexcept {
  Lock lock = Lock::ForRuntime(*this);
  while (device_.CanCallDriver()) {
    try {
      if (!WorkOnce(lock)) break;
    } catch (const std::exception&) {
      // A wait that failed for want of memory may work later, and callers' own waits report it.
      if (lock.owns_lock()) lock.unlock();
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
  const auto is_idle = [&] { return signals_.empty() && backlog_.empty(); };
  const Deadline deadline = is_idle() ? Deadline::After(kWorkerLingerNs) : Deadline::Never();
  lock.unlock();
  const bool rung = doorbell_.Wait(deadline);
  lock.lock();
  return rung || !is_idle();
}

}  // namespace sw
