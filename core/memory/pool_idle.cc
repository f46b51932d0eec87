// The thread that gives a pool's idle host memory back. It runs only while there is more of that
// than the pool is always allowed, so a program that uses little memory never has one.

#include <algorithm>
#include <thread>

#include "core/base/platform.h"
#include "core/device/device.h"

namespace sw {

bool Pool::HasHostMemoryToGiveBack() const {
  return is_host_memory_ && std::max(statistics_.bytes_pooled, demand_.heap_bytes) > kAlwaysAllowed;
}

void Pool::WatchIdleBlocks() noexcept {
  if (watcher_generation_ == ForkGeneration()) return;
  try {
    StartThread("sw-pool", [this] { Watch(); });
    watcher_generation_ = ForkGeneration();
  } catch (const std::exception&) {
    return;  // The next release tries again.
  }
}

void Pool::Watch() noexcept {
  std::unique_lock lock(device_.mutex());
  while (HasHostMemoryToGiveBack() && device_.CanCallDriver()) {
    const int64_t released_by = clock_;
    const std::chrono::seconds patience = demand_.patience;
    lock.unlock();
    std::this_thread::sleep_for(patience);
    EvictIdle(released_by);
    lock.lock();
    if (demand_.heap_bytes <= kAlwaysAllowed) continue;
    demand_.heap_bytes = 0;
    lock.unlock();
    ReleaseFreeHeap();
    lock.lock();
  }
  watcher_generation_.reset();
}

void Pool::EvictIdle(int64_t released_by) noexcept {
  const std::unique_lock stays_open = device_.KeepOpen();
  if (!device_.CanCallDriver()) return;
  Evicted evicted;
  const std::scoped_lock lock(device_.mutex());
  const int64_t before = statistics_.bytes_pooled;
  try {
    EvictDownTo(kAlwaysAllowed, evicted, /*spares_borrowed=*/true, released_by);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next round goes on
  }
  if (evicted.empty()) return;
  demand_.has_timed_out = true;
  demand_.reused_bytes -= std::min(demand_.reused_bytes, before - statistics_.bytes_pooled);
}

}  // namespace sw
