// The moment at which a wait gives up.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "stridewise/base.h"

namespace sw {

class Deadline {
 public:
  static Deadline Never() { return {}; }
  static Deadline After(uint64_t nanoseconds) {
    // Anything past a century would overflow the clock.
    if (nanoseconds > uint64_t{1} << 62) return Never();
    Deadline deadline;
    deadline.time_ = Clock::now() + std::chrono::nanoseconds(nanoseconds);
    return deadline;
  }

  uint64_t remaining_ns() const {
    if (time_ == kNever) return SW_WAIT_FOREVER;
    return std::max<int64_t>(0, std::chrono::nanoseconds(time_ - Clock::now()).count());
  }
  bool has_passed() const { return remaining_ns() == 0; }

  // May return early, so check the condition again.
  void Wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock) const {
    if (time_ == kNever) {
      changed.wait(lock);
    } else {
      changed.wait_until(lock, time_);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  Clock::time_point time_ = kNever;
};

}  // namespace sw
