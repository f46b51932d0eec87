// Compiled once for each instruction set. A block of results stays in registers while the taps go
// by. Every result takes its taps in order, so its bits do not depend on the width of a block.

#include "core/algorithms/product/correlation_loops.h"

#include <algorithm>
#include <array>

#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/product/correlation_loops.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::correlation::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
class ResultBlock {
 public:
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr int64_t kVectors = 8;
  static constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kTag));
  static constexpr int64_t kWidth = kVectors * kLanes;

  explicit ResultBlock(const Stretch& stretch)
      : stretch_(stretch), signal_(static_cast<const T*>(stretch.signal)) {}

  // `first` counts within the stretch.
  HWY_INLINE void Compute(int64_t first) {
    lag_ = stretch_.first_lag + first;
    count_ = std::min(kWidth, stretch_.count - first);
    T* results = static_cast<T*>(stretch_.results) + first;
    const int64_t begin = std::max(stretch_.first_tap, -lag_ - (kWidth - 1));
    const int64_t end = std::min(stretch_.end_tap, stretch_.length - lag_);
    bool adds = stretch_.adds;
    if (begin >= end && !adds) std::fill_n(results, count_, T{0});
    for (int64_t tap = begin; tap < end; adds = true) {
      const int64_t stop = std::min(end, ((tap / kPassTaps) + 1) * kPassTaps);
      SumPass(tap, stop);
      Store(results, adds);
      tap = stop;
    }
  }

 private:
  HWY_INLINE auto Tap(int64_t tap) const {
    return hn::Set(kTag, static_cast<const T*>(stretch_.taps)[tap * stretch_.tap_stride]);
  }

  HWY_INLINE void SumPass(int64_t begin, int64_t end) {
    const int64_t inner_begin = std::clamp(-lag_, begin, end);
    const int64_t inner_end = std::clamp(stretch_.length - lag_ - (kWidth - 1), inner_begin, end);
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kVectors; ++i) hn::Store(hn::Zero(kTag), kTag, &sums_[i * kLanes]);
    for (int64_t tap = begin; tap < inner_begin; ++tap) AddOuterTap(tap);
    AddInnerTaps(inner_begin, inner_end);
    for (int64_t tap = inner_end; tap < end; ++tap) AddOuterTap(tap);
  }

  // These lie within the signal for the whole block.
  HWY_INLINE void AddInnerTaps(int64_t begin, int64_t end) {
    std::array<hn::Vec<hn::ScalableTag<T>>, kVectors> sums;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kVectors; ++i) sums[i] = hn::Load(kTag, &sums_[i * kLanes]);
    for (int64_t tap = begin; tap < end; ++tap) {
      const auto factor = Tap(tap);
      const T* window = signal_ + (lag_ + tap);
      HWY_UNROLL(8)
      for (int64_t i = 0; i < kVectors; ++i) {
        sums[i] = hn::MulAdd(factor, hn::LoadU(kTag, window + (i * kLanes)), sums[i]);
      }
    }
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kVectors; ++i) hn::Store(sums[i], kTag, &sums_[i * kLanes]);
  }

  // This one lies outside the signal for some of the results.
  void AddOuterTap(int64_t tap) {
    const auto factor = Tap(tap);
    const int64_t start = lag_ + tap;
    const int64_t end = std::min(count_, stretch_.length - start);
    for (int64_t i = std::max<int64_t>(-start, 0); i < end; i += kLanes) {
      const auto lanes = static_cast<size_t>(std::min(kLanes, end - i));
      const auto sum = hn::LoadU(kTag, &sums_[i]);
      const auto next = hn::MulAdd(factor, hn::LoadN(kTag, signal_ + (start + i), lanes), sum);
      hn::StoreU(hn::IfThenElse(hn::FirstN(kTag, lanes), next, sum), kTag, &sums_[i]);
    }
  }

  HWY_INLINE void Store(T* results, bool adds) const {
    int64_t i = 0;
    for (; i + kLanes <= count_; i += kLanes) {
      const auto sum = hn::Load(kTag, &sums_[i]);
      hn::StoreU(adds ? hn::Add(hn::LoadU(kTag, results + i), sum) : sum, kTag, results + i);
    }
    for (; i < count_; ++i) results[i] = adds ? results[i] + sums_[i] : sums_[i];
  }

  // An outer tap may touch a vector's worth past the block, which it leaves as it is.
  HWY_ALIGN std::array<T, kWidth + kLanes> sums_{};
  const Stretch& stretch_;
  const T* signal_;
  int64_t lag_ = 0;
  int64_t count_ = 0;
};

template <typename T>
void Correlate(const Stretch& stretch) {
  ResultBlock<T> block(stretch);
  for (int64_t first = 0; first < stretch.count; first += ResultBlock<T>::kWidth) {
    block.Compute(first);
  }
}

Loops LoopsFor(DType dtype) {
  if (IsFloat(dtype)) return Bits(dtype) == 32 ? Correlate<float> : Correlate<double>;
  return Bits(dtype) == 32 ? Correlate<uint32_t> : Correlate<uint64_t>;
}

}  // namespace
}  // namespace sw::correlation::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::correlation {

HWY_EXPORT(LoopsFor);

Loops FindLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(LoopsFor)(dtype); }

}  // namespace sw::correlation
#endif
