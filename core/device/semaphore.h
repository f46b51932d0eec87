// A timeline semaphore: a counter that only rises, on the host, for ordering any queues.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "core/base/deadline.h"
#include "core/base/error.h"
#include "core/base/object.h"

namespace sw {

// Wakes one thread. A ring that comes before the wait is not lost.
class Doorbell {
 public:
  void Ring();
  // False if the deadline passed first.
  bool Wait(const Deadline& deadline);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool rung_ = false;
};

// News that a signal may never come, since the driver keeps failing to wait for the work before it.
// Those who were waiting at that time get the error. A later wait may succeed.
struct Stall {
  using Clock = std::chrono::steady_clock;

  static void ThrowIfSince(const std::optional<Stall>& stall, Clock::time_point start) {
    if (stall && stall->time > start) throw Error(stall->error);
  }

  Error error;
  Clock::time_point time = Clock::now();
};

class Semaphore : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_SEMAPHORE;

  explicit Semaphore(uint64_t value) : Object(kKind), value_(value) {}

  uint64_t value() const { return value_; }

  // Fails unless `value` exceeds the current one.
  void CheckRises(uint64_t value) const;
  // Never lowers the counter. With a failure, waits for values not reached before return it.
  void Raise(uint64_t value, const std::optional<Error>& failure = {});
  void Wait(uint64_t value, const Deadline& deadline);
  // Rings the bell, which must last for good, once the counter has reached `value`.
  void RingAt(uint64_t value, Doorbell& bell);
  // Also rings all bells.
  void Announce(const Stall& stall);
  std::optional<Stall> stall();

 private:
  struct Listener {
    uint64_t value;
    Doorbell* bell;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint64_t> value_;
  std::vector<Listener> listeners_;
  std::optional<Error> failure_;
  uint64_t last_good_value_ = 0;
  std::optional<Stall> stall_;  // the latest
};

}  // namespace sw
