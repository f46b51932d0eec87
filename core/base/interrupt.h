// Lets the program end a wait early, through sw_set_interrupt_check.
//
//   InterruptTimer timer;
//   while (!done) {
//     timer.Shorten(deadline).Wait(changed, lock);
//     if (!done && timer.IsDue()) CheckInterrupt(lock);
//   }
#pragma once

#include <mutex>

#include "core/base/deadline.h"

namespace sw {

void SetInterruptCheck(sw_interrupt_check check, void* user_data) noexcept;
// Whether this thread's waits can be interrupted now.
bool IsInterruptible();
// Asks the program with the lock released, and fails with SW_INTERRUPTED if it says so.
void CheckInterrupt(std::unique_lock<std::mutex>& lock);

// Says when one wait should next ask.
class InterruptTimer {
 public:
  Deadline Shorten(const Deadline& deadline) const {
    return next_.remaining_ns() < deadline.remaining_ns() ? next_ : deadline;
  }
  bool IsDue() {
    if (!next_.has_passed()) return false;
    next_ = Deadline::After(kIntervalNs);
    return true;
  }

 private:
  static constexpr uint64_t kIntervalNs = 50'000'000;

  Deadline next_ = Deadline::After(kIntervalNs);
};

// While one exists, its thread's waits run to their end: for a call that has begun to change the
// caller's data, and must not stop half way.
class Uninterruptible {
 public:
  Uninterruptible();
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();
};

}  // namespace sw
