#include "core/algorithms/attention/softmax_loops.h"

#include <algorithm>
#include <limits>

#include "core/algorithms/attention/blocks.h"
#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/attention/softmax_loops.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "core/compiler/math/highway-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::attention::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
constexpr T kHidden = -std::numeric_limits<T>::infinity();

// For an x that is not positive. A NaN stays one.
template <typename D>
HWY_INLINE hn::Vec<D> Weight(D d, hn::Vec<D> x) {
  constexpr DType kType = sizeof(hn::TFromD<D>) == 8 ? DType::kFloat64 : DType::kFloat32;
  const auto lowest = hn::Set(d, LowestExponent(kType));
  const auto power = TryExp(math::HWY_NAMESPACE::Number<D>(x)).value.raw;
  return hn::IfThenElse(hn::Ge(x, lowest), power, hn::IfThenZeroElse(hn::Lt(x, lowest), x));
}

// Stores `change(load)` to each vector of an array, where `load` reads that place of any array. The
// spare lanes of the last one load as hidden scores.
template <typename T, typename Change>
HWY_INLINE void ChangeAll(T* array, int64_t count, const Change& change) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kTag));
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto load = [&](const T* from) HWY_ATTR { return hn::LoadU(kTag, from + i); };
    hn::StoreU(change(load), kTag, array + i);
  }
  if (i == count) return;
  const auto rest = static_cast<size_t>(count - i);
  const auto load = [&](const T* from) HWY_ATTR {
    return hn::LoadNOr(hn::Set(kTag, kHidden<T>), kTag, from + i, rest);
  };
  hn::StoreN(change(load), kTag, array + i, rest);
}

// Scales the scores and adds the bias. Returns their maximum, which may overlook a NaN.
template <typename T>
HWY_INLINE T Prepare(const Scores<T> scores) {
  constexpr hn::ScalableTag<T> kTag;
  const auto hidden = hn::Set(kTag, kHidden<T>);
  const auto scale = hn::Set(kTag, scores.scale);
  auto most = hidden;
  ChangeAll(scores.first, scores.seen, [&](const auto& load) HWY_ATTR {
    const auto raw = load(scores.first);
    auto x = hn::IfThenElse(hn::Eq(raw, hidden), raw, hn::Mul(raw, scale));
    if (scores.bias != nullptr) {
      const auto bias = load(scores.bias);
      x = hn::IfThenElse(hn::Eq(bias, hidden), bias, hn::Add(x, bias));
    }
    most = hn::Max(x, most);
    return x;
  });
  return hn::ReduceMax(kTag, most);
}

template <typename T>
HWY_INLINE void Take(const Scores<T> scores, RunningRow<T>& row) {
  constexpr hn::ScalableTag<T> kTag;
  const T maximum = std::max(row.maximum, Prepare(scores));
  const auto base = hn::Set(kTag, maximum == kHidden<T> ? 0 : maximum);
  auto total = hn::Zero(kTag);
  ChangeAll(scores.first, scores.seen, [&](const auto& load) HWY_ATTR {
    const auto weight = Weight(kTag, hn::Sub(load(scores.first), base));
    total = hn::Add(total, weight);
    return weight;
  });
  std::fill(scores.first + scores.seen, scores.first + scores.count, 0);
  if (maximum != row.maximum) {
    const auto factor = Weight(kTag, hn::Sub(hn::Set(kTag, row.maximum), base));
    T* sums = row.sums;
    ChangeAll(sums, row.features,
              [&](const auto& load) HWY_ATTR { return hn::Mul(load(sums), factor); });
    row.total *= hn::GetLane(factor);
    row.maximum = maximum;
  }
  row.total += hn::ReduceSum(kTag, total);
}

void TakeFloats(const Scores<float>& scores, RunningRow<float>& row) { Take(scores, row); }
void TakeDoubles(const Scores<double>& scores, RunningRow<double>& row) { Take(scores, row); }

}  // namespace
}  // namespace sw::attention::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::attention {

HWY_EXPORT(TakeFloats);
HWY_EXPORT(TakeDoubles);

void TakeScores(const Scores<float>& scores, RunningRow<float>& row) {
  HWY_DYNAMIC_DISPATCH(TakeFloats)(scores, row);
}
void TakeScores(const Scores<double>& scores, RunningRow<double>& row) {
  HWY_DYNAMIC_DISPATCH(TakeDoubles)(scores, row);
}

}  // namespace sw::attention
#endif
