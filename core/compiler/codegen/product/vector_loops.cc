// GEMV, a vector times a matrix, compiled once for each instruction set. Each element of the matrix
// is used once, so nothing is packed, and several lines are read at a time to keep the memory busy.

#include <algorithm>
#include <array>

#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/codegen/product/loops.h"
#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compiler/codegen/product/vector_loops.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::matmul::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kStreams = 8;

template <typename T>
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(hn::ScalableTag<T>()));

template <typename T>
struct VectorBlock {
  const T* vector;
  Lines right;
  int64_t depth;
  int64_t pass_depth;
  T* result;
  bool adds;
};

// Unless it is whole, it has zeros after so many elements.
template <bool kIsWhole, typename T>
HWY_INLINE auto LoadVector(const T* first, int64_t count) {
  constexpr hn::ScalableTag<T> kTag;
  return kIsWhole ? hn::LoadU(kTag, first) : hn::LoadN(kTag, first, static_cast<size_t>(count));
}

// Adds a vector's worth of the depth to the sums of kStreams lines.
template <bool kIsWhole, typename T, typename Sums>
HWY_INLINE void AddSteps(const T* vector, const std::array<const T*, kStreams>& lines, int64_t step,
                         int64_t count, Sums& sums) {
  const auto factors = LoadVector<kIsWhole>(vector + step, count);
  HWY_UNROLL(8)
  for (int64_t i = 0; i < kStreams; ++i) {
    sums[i] = hn::MulAdd(factors, LoadVector<kIsWhole>(lines[i] + step, count), sums[i]);
  }
}

// For lines without gaps: a dot product with each.
template <typename T>
void MultiplyAlong(const VectorBlock<T>& block) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr int64_t kPassDepth = 128 * kLanes<T>;
  const T* vector = block.vector;
  RoutinePoller poller;
  for (int64_t line = 0; line < block.right.count; line += kStreams) {
    poller.Add(block.depth);
    const int64_t count = std::min(kStreams, block.right.count - line);
    std::array<const T*, kStreams> lines;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kStreams; ++i) {  // spare ones repeat the last
      lines[i] = static_cast<const T*>(block.right.first) +
                 ((line + std::min(i, count - 1)) * block.right.line_stride);
    }
    std::array<T, kStreams> totals{};
    if (block.adds) std::copy_n(block.result + line, count, totals.data());
    for (int64_t step = 0; step < block.depth;) {
      const int64_t end = std::min(step + kPassDepth, block.depth);
      std::array<hn::Vec<decltype(kTag)>, kStreams> sums;
      HWY_UNROLL(8)
      for (auto& sum : sums) sum = hn::Zero(kTag);
      for (; step + kLanes<T> <= end; step += kLanes<T>)
        AddSteps<true>(vector, lines, step, 0, sums);
      if (step < end) AddSteps<false>(vector, lines, step, end - step, sums);
      step = end;
      HWY_UNROLL(8)
      for (int64_t i = 0; i < kStreams; ++i) totals[i] += hn::ReduceSum(kTag, sums[i]);
    }
    std::copy_n(totals.data(), count, block.result + line);
  }
}

// Adds kSteps of the depth to the sums of a vector's worth of lines.
template <int64_t kSteps, bool kIsWhole, typename T>
HWY_INLINE void AddToLines(const T* HWY_RESTRICT factors, const T* first, int64_t stride,
                           int64_t count, T* HWY_RESTRICT sums) {
  constexpr hn::ScalableTag<T> kTag;
  auto sum = hn::Load(kTag, sums);
  HWY_UNROLL(8)
  for (int64_t i = 0; i < kSteps; ++i) {
    sum = hn::MulAdd(hn::Set(kTag, factors[i]), LoadVector<kIsWhole>(first + (i * stride), count),
                     sum);
  }
  hn::Store(sum, kTag, sums);
}

template <int64_t kSteps, typename T>
HWY_INLINE void AddToAllLines(const T* HWY_RESTRICT factors, const T* first, int64_t stride,
                              int64_t count, T* HWY_RESTRICT sums) {
  int64_t line = 0;
  for (; line + kLanes<T> <= count; line += kLanes<T>) {
    AddToLines<kSteps, true>(factors, first + line, stride, 0, sums + line);
  }
  if (line < count)
    AddToLines<kSteps, false>(factors, first + line, stride, count - line, sums + line);
}

// For lines that are neighbours in memory: their sums stay in the L1 cache.
template <typename T>
void MultiplyAcross(const VectorBlock<T>& block) {
  constexpr int64_t kMostLines = 8192 / sizeof(T);
  const T* vector = block.vector;
  const int64_t stride = block.right.depth_stride;
  HWY_ALIGN std::array<T, kMostLines> sums;
  RoutinePoller poller;
  for (int64_t line = 0; line < block.right.count; line += kMostLines) {
    const int64_t count = std::min(kMostLines, block.right.count - line);
    const T* first = static_cast<const T*>(block.right.first) + line;
    T* result = block.result + line;
    if (!block.adds) std::fill_n(result, count, T{0});
    for (int64_t step = 0; step < block.depth;) {
      const int64_t end = std::min(step + block.pass_depth, block.depth);
      std::fill_n(sums.data(), std::min(count + kLanes<T>, kMostLines), T{0});
      for (; step + kStreams <= end; step += kStreams) {
        AddToAllLines<kStreams>(vector + step, first + (step * stride), stride, count, sums.data());
      }
      for (; step < end; ++step) {
        AddToAllLines<1>(vector + step, first + (step * stride), stride, count, sums.data());
      }
      for (int64_t i = 0; i < count; ++i) result[i] += sums[i];
      poller.Add(count * block.pass_depth / kStreams);
    }
  }
}

template <typename T>
void MultiplyVector(const Block& block) {
  constexpr Span kRow = {0, 1};
  const Span steps = {0, block.depth};
  const VectorBlock<T> whole = {static_cast<const T*>(block.left(kRow, steps).first),
                                block.right(steps),
                                block.depth,
                                block.pass_depth,
                                static_cast<T*>(block.sums(kRow).first),
                                block.adds};
  whole.right.depth_stride == 1 ? MultiplyAlong(whole) : MultiplyAcross(whole);
  block.finish(kRow);
}

BlockLoops VectorLoopsFor(DType dtype) {
  return {Bits(dtype) == 32 ? MultiplyVector<float> : MultiplyVector<double>, 1, 32};
}

}  // namespace
}  // namespace sw::matmul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::matmul {

HWY_EXPORT(VectorLoopsFor);

BlockLoops FindVectorLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(VectorLoopsFor)(dtype); }

}  // namespace sw::matmul
#endif
