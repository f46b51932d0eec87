// Splits a range of work between the calling thread and workers that start when first needed.
//
//   pool.Run(rows, nanoseconds, [&](uint64_t first, uint64_t count) { ... });
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace sw::local {

class ThreadPool {
 public:
  // `threads` includes the caller.
  explicit ThreadPool(uint32_t threads) : threads_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Covers [0, count) with calls of `work`, which must not throw, and returns when all have ended.
  // `cost` is roughly the nanoseconds that one thread would need. It may be called from several
  // threads at once and in a forked child. Whoever can get no help does all the work alone.
  //
  // While the caller waits for the others it calls `on_wait` every few milliseconds, with the
  // nanoseconds that have passed. If that forks, the child returns without their share.
  template <typename Work, typename OnWait = void (*)(uint64_t)>
  void Run(
      uint64_t count, uint64_t cost, const Work& work, const OnWait& on_wait = [](uint64_t) {}) {
    const bool worth_sharing = threads_ > 1 && count > 1 && cost >= 2 * kMinShareCost;
    if (!worth_sharing || !TryToShare(count, cost, std::cref(work), std::cref(on_wait)))
      work(0, count);
  }

 private:
  class Crew;

  // Less than this for each thread does not repay waking it.
  static constexpr uint64_t kMinShareCost = 10'000;

  bool TryToShare(uint64_t count, uint64_t cost,
                  const std::function<void(uint64_t, uint64_t)>& work,
                  const std::function<void(uint64_t)>& on_wait);

  const uint32_t threads_;
  std::atomic<Crew*> crew_ = nullptr;
};

}  // namespace sw::local
