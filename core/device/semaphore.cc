#include "core/device/semaphore.h"

#include "core/base/interrupt.h"
#include "core/base/timeline.h"

namespace sw {

void Doorbell::Ring() {
  const std::scoped_lock lock(mutex_);
  rung_ = true;
  changed_.notify_one();
}

bool Doorbell::Wait(const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  while (!rung_ && !deadline.has_passed()) deadline.Wait(changed_, lock);
  return std::exchange(rung_, false);
}

void Semaphore::CheckRises(uint64_t value) const {
  const uint64_t current = value_;
  if (value <= current) {
    Fail(SW_INVALID_ARGUMENT, "cannot signal ", value, ": the semaphore is at ", current);
  }
}

void Semaphore::Raise(uint64_t value, const std::optional<Error>& failure) {
  const std::scoped_lock lock(mutex_);
  if (failure && !failure_) {
    failure_ = failure;
    last_good_value_ = value_;
  }
  if (value > value_) value_ = value;
  std::erase_if(listeners_, [&](const Listener& listener) {
    if (listener.value > value) return false;
    listener.bell->Ring();
    return true;
  });
  changed_.notify_all();
}

void Semaphore::Wait(uint64_t value, const Deadline& deadline) {
  timeline::Span span;
  if (value_ < value) span.Begin({.category = "wait", .name = "wait for a semaphore"});
  InterruptTimer timer;
  const auto start = Stall::Clock::now();
  std::unique_lock lock(mutex_);
  while (value_ < value && !failure_) {
    Stall::ThrowIfSince(stall_, start);
    if (deadline.has_passed()) {
      Fail(SW_TIMEOUT, "timed out waiting for ", value, ": the semaphore is at ", value_.load());
    }
    (IsInterruptible() ? timer.Shorten(deadline) : deadline).Wait(changed_, lock);
    if (value_ < value && timer.IsDue()) CheckInterrupt(lock);
  }
  if (failure_ && value > last_good_value_) throw Error(*failure_);
}

void Semaphore::RingAt(uint64_t value, Doorbell& bell) {
  const std::scoped_lock lock(mutex_);
  if (value_ >= value) {
    bell.Ring();
  } else {
    listeners_.push_back({value, &bell});
  }
}

void Semaphore::Announce(const Stall& stall) {
  const std::scoped_lock lock(mutex_);
  stall_ = stall;
  for (const Listener& listener : listeners_) listener.bell->Ring();
  changed_.notify_all();
}

std::optional<Stall> Semaphore::stall() {
  const std::scoped_lock lock(mutex_);
  return stall_;
}

}  // namespace sw
