// Lets the program end a wait, or long work on the host, early, through sw_set_interrupt_check.
//
//   InterruptTimer timer;
//   while (!done) {
//     timer.Shorten(deadline).Wait(changed, lock);
//     if (!done && timer.IsDue()) CheckInterrupt(lock);
//   }
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "core/base/deadline.h"
#include "core/base/platform/stop_token.h"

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

// Asks the program now and then whether one call's work should stop, and tells all threads that do
// the work. Only the thread that made it asks, and a short call is never stopped.
class StopSource : public sw_stop_token {
 public:
  // As the `cost` of work that may have taken any time.
  static constexpr uint64_t kLong = 100'000;

  StopSource() : sw_stop_token{sizeof(sw_stop_token), Poll} {}

  // Fails with SW_INTERRUPTED. `cost` is as in sw_stop_token.
  void ThrowIfStopped(uint64_t cost);

 private:
  static int32_t SW_CALL Poll(sw_stop_token* token, uint64_t cost) noexcept;
  void AskIfDue();

  const std::thread::id caller_ = std::this_thread::get_id();
  uint64_t untimed_cost_ = 0;  // since the clock was last read
  std::optional<Deadline> next_question_;
  std::atomic<bool> is_stopped_ = false;
};

// While one exists, its thread's waits and work run to their end: for a call that has begun to
// change the caller's data, and must not stop half way.
class Uninterruptible {
 public:
  Uninterruptible();
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();
};

}  // namespace sw
