// What the drivers share for queue_times: a place for each timed batch's record until the core asks
// for it, and a clock that turns a device's ticks into nanoseconds.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "common/status.h"

namespace sw::plugin {

inline bool IsTimed(std::span<const sw_command* const> batch) {
  return (batch.front()->flags & SW_COMMAND_FLAG_TIMED) != 0;
}

// For any thread.
template <typename Record>
class TimedBatches {
 public:
  Record* Add(uint64_t value, std::unique_ptr<Record> record) {
    const std::scoped_lock lock(mutex_);
    return (records_[value] = std::move(record)).get();
  }

  // Null if there is none.
  std::unique_ptr<Record> Take(uint64_t value) {
    const std::scoped_lock lock(mutex_);
    auto node = records_.extract(value);
    return node ? std::move(node.mapped()) : nullptr;
  }

  std::unique_ptr<Record> Require(uint64_t value) {
    std::unique_ptr<Record> record = Take(value);
    if (!record) throw Error(SW_UNSUPPORTED, "the queue has no timestamps");
    return record;
  }

 private:
  std::mutex mutex_;
  std::map<uint64_t, std::unique_ptr<Record>> records_;
};

// Follows a counter of few bits across its wraps, so it must be given ticks in their order.
class TickClock {
 public:
  TickClock(double tick_ns, uint32_t valid_bits)
      : tick_ns_(tick_ns), mask_(valid_bits < 64 ? (uint64_t{1} << valid_bits) - 1 : UINT64_MAX) {}

  bool exists() const { return mask_ != 0 && tick_ns_ > 0; }

  // Each command lies between two of the ticks.
  void Convert(const std::vector<uint64_t>& ticks, std::span<sw_command_time> times) {
    if (ticks.size() != times.size() + 1) {
      throw Error(SW_INVALID_ARGUMENT, "the batch had another number of commands");
    }
    if (elapsed_ == 0) last_ = ticks.front();
    uint64_t time = Advance(ticks.front());
    for (size_t i = 0; i < times.size(); ++i) {
      times[i].start = time;
      times[i].end = time = Advance(ticks[i + 1]);
    }
  }

 private:
  uint64_t Advance(uint64_t tick) {
    // A step back, as from one engine's reading to another's, is no wrap.
    if (const uint64_t step = (tick - last_) & mask_; step <= mask_ - (mask_ >> 10)) {
      elapsed_ += step;
      last_ = tick;
    }
    return static_cast<uint64_t>(static_cast<double>(elapsed_) * tick_ns_);
  }

  double tick_ns_;
  uint64_t mask_;
  uint64_t last_ = 0;
  uint64_t elapsed_ = 0;
};

}  // namespace sw::plugin
