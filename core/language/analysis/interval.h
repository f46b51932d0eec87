// The values that an integer may have. They prove indexes in range, and let a Python int, which has
// 64 bits, be computed in 32.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "absl/numeric/int128.h"
#include "core/base/dtype.h"
#include "core/language/elementwise_op.h"

namespace sw::language {

// Closed, and never empty.
struct Interval {
  static Interval Of(DType type) {
    return IsInteger(type) ? Interval{MinOf(type), MaxOf(type)} : Interval{0, 1};
  }

  bool is_point() const { return lowest == highest; }
  bool Contains(const Interval& other) const {
    return lowest <= other.lowest && other.highest <= highest;
  }
  bool Fits(DType type) const { return Of(type).Contains(*this); }
  Interval Including(const Interval& other) const {
    return {std::min(lowest, other.lowest), std::max(highest, other.highest)};
  }
  // The part that lies in the other. Without one, the code never runs, and any part will do.
  Interval Within(const Interval& other) const {
    const absl::int128 low = std::clamp(other.lowest, lowest, highest);
    return {low, std::clamp(other.highest, low, highest)};
  }

  absl::int128 lowest = 0;
  absl::int128 highest = 0;
};

// Holds the op's exact results, as if integers had no limit. It is a point if the operands are.
// Nothing if the op is not known here, or its results are far past 64 bits.
std::optional<Interval> ResultInterval(Arithmetic op, std::span<const Interval> operands);

// Grows an interval in a few large steps, so that the analysis of a loop soon ends.
Interval Widened(const Interval& interval, const Interval& to_include, DType type);

}  // namespace sw::language
