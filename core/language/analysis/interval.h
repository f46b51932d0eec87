// Interval analysis: bounds on the values that an integer of a user kernel may have. They remove
// bounds checks, and let a Python int, which has 64 bits, be computed in 32.
//
//   i             [0, 255]
//   j = 2*i + 1   [1, 511]    fits int32
//   x[j]                      needs no check if x has 512 elements or more
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "absl/numeric/int128.h"
#include "core/base/dtype.h"
#include "core/language/elementwise_op.h"

namespace sw::language {

// A closed interval, which is never empty.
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
  // The intersection. If that is empty the code is unreachable, so any point of this one will do.
  Interval Within(const Interval& other) const {
    const absl::int128 low = std::clamp(other.lowest, lowest, highest);
    return {low, std::clamp(other.highest, low, highest)};
  }

  absl::int128 lowest = 0;
  absl::int128 highest = 0;
};

// Returns an interval that holds the op's exact results, as if integers were unbounded. It is a
// point if the operands are. Returns nothing for an op without a rule here, or if the results are
// far past 64 bits.
std::optional<Interval> ResultInterval(Arithmetic op, std::span<const Interval> operands);

// The widening operator: grows an interval in a few large steps, so that the analysis of a loop
// soon reaches a fixed point.
Interval Widened(const Interval& interval, const Interval& to_include, DType type);

}  // namespace sw::language
