// Splits a range of work between the calling thread and workers that start when first needed.
//
//   pool.Run(rows, nanoseconds, [&](uint64_t first, uint64_t count) { ... });
//
// It resembles OpenMP's static schedule with work stealing. A thread gets the same part of every
// range that is split as many ways, so a chain of steps finds its data in that core's cache.
#pragma once

#include <atomic>
#include <cstdint>

namespace sw::local {

// Refers to a callable without owning it, as std::function_ref does.
template <typename... Arguments>
class Callback {
 public:
  Callback() = default;
  template <typename Callable>
  explicit Callback(const Callable* callable)
      : callable_(callable), call_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

 private:
  const void* callable_ = nullptr;
  void (*call_)(const void*, Arguments...) = nullptr;
};

class ThreadPool {
 public:
  // `threads` includes the caller.
  explicit ThreadPool(uint32_t threads) : threads_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  uint32_t threads() const { return threads_; }

  // Covers [0, count) with calls of `work`, which must not throw, and returns when all have ended.
  // `cost` is roughly the nanoseconds that one thread would need, and the result is that time as
  // measured. It may be called from several threads at once and in a forked child. Whoever can get
  // no help does all the work alone.
  //
  // While the caller waits for the others it calls `on_wait` every few milliseconds, with the
  // nanoseconds that have passed. If that forks, the child returns without their share.
  template <typename Work, typename OnWait = void (*)(uint64_t)>
  uint64_t Run(
      uint64_t count, uint64_t cost, const Work& work, const OnWait& on_wait = [](uint64_t) {}) {
    return RunTask(
        {count, cost, Callback<uint64_t, uint64_t>(&work), Callback<uint64_t>(&on_wait)});
  }

 private:
  class Crew;

  struct Task {
    uint64_t count;
    uint64_t cost;
    Callback<uint64_t, uint64_t> work;
    Callback<uint64_t> on_wait;
  };

  uint64_t RunTask(const Task& task);
  Crew& CrewOfThisProcess();

  const uint32_t threads_;
  std::atomic<Crew*> crew_ = nullptr;
};

}  // namespace sw::local
