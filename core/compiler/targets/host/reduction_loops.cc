#include <bit>
#include <limits>

#include "core/compiler/targets/host/instruction_sets.h"
#include "core/compiler/targets/host/primitives.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compiler/targets/host/reduction_loops.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "core/compiler/targets/host/vector_ops-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::host::HWY_NAMESPACE {
namespace {

// Each takes about so many steps at most, of four values that are combined in pairs first.
constexpr size_t kMostSteps = 16;

template <Op kOp, typename T>
constexpr T Neutral() {
  using Limits = std::numeric_limits<T>;
  if constexpr (kOp == Op::kAdd) return -T{0};
  if constexpr (kOp == Op::kMul) return 1;
  if constexpr (Limits::has_infinity)
    return kOp == Op::kMin ? Limits::infinity() : -Limits::infinity();
  return kOp == Op::kMin ? Limits::max() : Limits::lowest();
}

template <Op kOp, typename D, typename V>
HWY_INLINE V Combine(D d, V a, V b) {
  return Single<kOp>::Apply(d, a, b, b);
}

template <Op kOp, typename D>
HWY_INLINE hn::TFromD<D> CombineHalves(D d, hn::Vec<D> vector) {
  if constexpr (hn::MaxLanes(d) == 1) {
    return hn::GetLane(vector);
  } else {
    const hn::Half<D> half;
    return CombineHalves<kOp>(
        half, Combine<kOp>(half, hn::LowerHalf(half, vector), hn::UpperHalf(half, vector)));
  }
}

template <Op kOp, typename T>
T Fold(const T* in, size_t count) {
  constexpr size_t kRunning = kRunningBytes / sizeof(T);
  if (count > kMostSteps * 4 * kRunning) {
    constexpr hn::CappedTag<T, 1> kOne;
    const size_t half = std::bit_floor(count - 1);
    return hn::GetLane(Combine<kOp>(kOne, hn::Set(kOne, Fold<kOp>(in, half)),
                                    hn::Set(kOne, Fold<kOp>(in + half, count - half))));
  }
  constexpr hn::ScalableTag<T> kTag;
  constexpr size_t kLanes = hn::MaxLanes(kTag);
  constexpr size_t kVectors = kRunning / kLanes;
  const auto identity = hn::Set(kTag, Neutral<kOp, T>());
  hn::Vec<decltype(kTag)> running[kVectors];
  HWY_UNROLL(16)
  for (size_t i = 0; i < kVectors; ++i) running[i] = identity;
  const auto pair = [&](const T* at) HWY_ATTR {
    return Combine<kOp>(kTag, hn::LoadU(kTag, at), hn::LoadU(kTag, at + kRunning));
  };
  static_assert(kRunningVectorsInPairs == 4);
  for (; count >= 4 * kRunning; count -= 4 * kRunning, in += 4 * kRunning) {
    HWY_UNROLL(16)
    for (size_t i = 0; i < kVectors; ++i) {
      const T* at = in + (i * kLanes);
      const auto four = Combine<kOp>(kTag, pair(at), pair(at + (2 * kRunning)));
      running[i] = Combine<kOp>(kTag, running[i], four);
    }
  }
  for (; count >= kRunning; count -= kRunning, in += kRunning) {
    HWY_UNROLL(16)
    for (size_t i = 0; i < kVectors; ++i) {
      running[i] = Combine<kOp>(kTag, running[i], hn::LoadU(kTag, in + (i * kLanes)));
    }
  }
  HWY_UNROLL(16)
  for (size_t i = 0; i < kVectors; ++i) {
    if (count <= i * kLanes) break;
    const auto rest = hn::LoadNOr(identity, kTag, in + (i * kLanes), count - (i * kLanes));
    running[i] = Combine<kOp>(kTag, running[i], rest);
  }
  HWY_UNROLL(4)
  for (size_t half = kVectors / 2; half > 0; half /= 2) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < half; ++i)
      running[i] = Combine<kOp>(kTag, running[i], running[i + half]);
  }
  return CombineHalves<kOp>(kTag, running[0]);
}

template <Op kOp, typename T>
void Reduce(const Call& call) {
  *reinterpret_cast<T*>(call.out) = Fold<kOp>(reinterpret_cast<const T*>(call.in[0]), call.count);
}

template <typename T>
Primitive ReductionOf(Op op) {
  // Signs do not matter to a sum or a product.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
  switch (op) {
    case Op::kAdd: return {Reduce<Op::kAdd, Wrapping>};
    case Op::kMul: return {Reduce<Op::kMul, Wrapping>};
    case Op::kMin: return {Reduce<Op::kMin, T>};
    default: return {Reduce<Op::kMax, T>};
  }
}

Primitive Reduction(Op op, DType type) {
  return VisitType(type, [&]<typename T>(T) {
    if constexpr (sizeof(T) >= 4) return ReductionOf<T>(op);
    return Primitive{};
  });
}

}  // namespace
}  // namespace sw::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::host {

HWY_EXPORT(Reduction);

Primitive FindReduction(ir::Op op, DType type) { return HWY_DYNAMIC_DISPATCH(Reduction)(op, type); }

}  // namespace sw::host
#endif
