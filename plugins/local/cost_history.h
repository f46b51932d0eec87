// Corrects the core's estimates of one kernel's cost by the times that were measured for it.
//
//   history.Record(estimate, pool.Run(count, history.Expect(estimate), work));
//
// An estimate knows neither the processor, nor the cache that holds the data, nor whether the
// kernel has been compiled to machine code. Only the number of threads depends on this, and never a
// result.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace sw::local {

// All costs are in nanoseconds on one core. Threads may use it at once, and then lose a
// measurement.
class CostHistory {
 public:
  // Work that is estimated at less is not worth the two readings of the clock.
  static constexpr uint64_t kLeastEstimate = 1024;

  uint64_t Expect(uint64_t estimate) const {
    if (estimate >= kTrustedEstimate) return estimate;
    const float ratio = ratios_[ClassOf(estimate)].load(std::memory_order_relaxed);
    return ratio == 0 ? estimate : static_cast<uint64_t>(ratio * static_cast<float>(estimate));
  }

  // The ratio falls quickly and rises slowly, since page faults and other processes only add time.
  void Record(uint64_t estimate, uint64_t measured) {
    if (estimate >= kTrustedEstimate) return;
    std::atomic<float>& ratio = ratios_[ClassOf(estimate)];
    const float known = ratio.load(std::memory_order_relaxed);
    const float seen = static_cast<float>(measured + 1) / static_cast<float>(estimate + 1);
    const float next = known == 0 ? seen : std::min(seen, known * 1.125F);
    ratio.store(next, std::memory_order_relaxed);
  }

 private:
  // Such work deserves all threads even if the estimate is far too high.
  static constexpr uint64_t kTrustedEstimate = kLeastEstimate << 16;

  // One kernel serves all sizes, and its speed differs between them, so each doubling has a ratio.
  static size_t ClassOf(uint64_t estimate) { return std::bit_width(estimate / kLeastEstimate / 2); }

  std::array<std::atomic<float>, 16> ratios_ = {};  // 0 until one is measured
};

}  // namespace sw::local
