// Finds a lost device where polling cannot.
//
// Intel's GPU driver asks the kernel about a hang only 500 ms into one blocking wait. Polls and
// short waits, which keep timeouts and Ctrl-C prompt, would report a hung batch as running for
// ever. So a batch that outlasts them also gets a blocking wait, on a thread of its own.
#pragma once

#include <chrono>
#include <future>
#include <optional>

#include "core/base/platform/signal_block.h"

namespace sw::plugin {

// Watches the oldest unfinished batch of a queue. Calls must come one at a time.
template <typename Result>
class HangWatch {
 public:
  // Call this whenever the batch is found unfinished. `wait` blocks until it has ended or failed,
  // and what that uses must last until Reset. Gives the result of `wait` once there is one.
  template <typename Wait>
  std::optional<Result> Poll(const Wait& wait) {
    if (!waiter_.valid()) {
      if (!first_polled_) first_polled_ = Clock::now();
      if (Clock::now() - *first_polled_ >= kPatience) Start(wait);
      return std::nullopt;
    }
    if (waiter_.wait_for(Clock::duration::zero()) != std::future_status::ready) return std::nullopt;
    return waiter_.get();
  }

  // Call this when the batch has ended, which also ends the thread.
  void Reset() {
    waiter_ = {};
    first_polled_.reset();
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Few batches take longer, so few pay for a thread.
  static constexpr std::chrono::milliseconds kPatience{250};

  template <typename Wait>
  void Start(const Wait& wait) {
    try {
      const SignalBlock block;
      waiter_ = std::async(std::launch::async, wait);
    } catch (const std::exception&) {
      first_polled_.reset();  // There is no thread to be had now, so try again later.
    }
  }

  std::optional<Clock::time_point> first_polled_;
  std::shared_future<Result> waiter_;  // whose destructor joins the thread
};

}  // namespace sw::plugin
