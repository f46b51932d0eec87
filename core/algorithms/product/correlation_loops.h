// The CPU's SIMD loops for a correlation (correlation.h).
#pragma once

#include <cstdint>

#include "core/base/dtype.h"

namespace sw::correlation {

// So many taps are summed on their own before they join the total, which bounds rounding errors.
inline constexpr int64_t kPassTaps = 256;

// Consecutive results, over a range of the taps.
struct Stretch {
  const void* signal;  // without gaps
  int64_t length;
  const void* taps;
  int64_t tap_stride;
  int64_t first_tap;
  int64_t end_tap;
  int64_t first_lag;
  int64_t count;
  void* results;
  bool adds;  // to what the results hold
};

using Loops = void (*)(const Stretch&);

// For this processor's instruction set, and a float or unsigned dtype of 32 or 64 bits.
Loops FindLoops(DType dtype);

}  // namespace sw::correlation
