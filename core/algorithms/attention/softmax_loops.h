// The CPU's SIMD loops for the running softmax of one query.
#pragma once

#include <cstdint>

#include "core/base/dtype.h"

namespace sw::attention {

// The arrays have no gaps.
template <typename T>
struct RunningRow {
  T maximum;
  T total;  // of the weights
  T* sums;
  int64_t features;
};

template <typename T>
struct Scores {
  T* first;
  int64_t count;
  int64_t seen;  // The later ones are hidden.
  T scale;
  const T* bias;  // optional
};

// Turns the scores into weights, and scales what the row has so far to the new maximum.
void TakeScores(const Scores<float>& scores, RunningRow<float>& row);
void TakeScores(const Scores<double>& scores, RunningRow<double>& row);

}  // namespace sw::attention
