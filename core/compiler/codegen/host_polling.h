// Lets Ctrl-C stop a host routine (host_routine.h) within one long workgroup. Between workgroups
// the driver sees to that.
//
//   InStretches(0, count, [&](int64_t begin, int64_t end) { std::fill(x + begin, x + end, 0); });
#pragma once

#include <cstdint>

namespace sw {

// Throws if the routine that this thread is running has been interrupted. It takes some tens of
// nanoseconds, and should be called every few milliseconds.
void PollRoutine();

// Polls after every so much work, in units of about a nanosecond.
class RoutinePoller {
 public:
  static constexpr int64_t kInterval = int64_t{1} << 18;

  void Add(int64_t work) {
    done_ += work;
    if (done_ < kInterval) return;
    done_ = 0;
    PollRoutine();
  }

 private:
  int64_t done_ = 0;
};

// Covers a range of elements in order with calls of `body`, and polls between them.
template <typename Body>
[[gnu::always_inline]] inline void InStretches(int64_t begin, int64_t end, const Body& body) {
  while (true) {
    const bool is_last = end - begin <= RoutinePoller::kInterval;
    const int64_t stop = is_last ? end : begin + RoutinePoller::kInterval;
    body(begin, stop);
    if (is_last) return;
    begin = stop;
    PollRoutine();
  }
}

}  // namespace sw
