#include <utility>

#include "core/compiler/targets/host/instruction_sets.h"
#include "core/compiler/targets/host/primitives.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compiler/targets/host/function_loops.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "core/compiler/math/highway-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::host::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace math = sw::math::HWY_NAMESPACE;
using ir::Op;

template <Op kOp, typename R>
HWY_INLINE R Whole(R a, [[maybe_unused]] R b) {
  if constexpr (kOp == Op::kPow) return Power(a, b);
  if constexpr (kOp == Op::kExp) return Exp(a);
  if constexpr (kOp == Op::kLog) return Log(a);
  if constexpr (kOp == Op::kTanh) return Tanh(a);
  if constexpr (kOp == Op::kExpm1) return Expm1(a);
  if constexpr (kOp == Op::kLog1p) return Log1p(a);
  if constexpr (kOp == Op::kLog2) return Log<math::Base::kTwo>(a);
  if constexpr (kOp == Op::kLog10) return Log<math::Base::kTen>(a);
  if constexpr (kOp == Op::kSin) return CircularFunction<math::Circular::kSin>(a);
  if constexpr (kOp == Op::kCos) return CircularFunction<math::Circular::kCos>(a);
  if constexpr (kOp == Op::kTan) return CircularFunction<math::Circular::kTan>(a);
  if constexpr (kOp == Op::kAsin) return Asin(a);
  if constexpr (kOp == Op::kAcos) return Acos(a);
  if constexpr (kOp == Op::kAtan) return Atan(a);
  if constexpr (kOp == Op::kSinh) return Sinh(a);
  if constexpr (kOp == Op::kCosh) return Cosh(a);
  if constexpr (kOp == Op::kAsinh) return Asinh(a);
  if constexpr (kOp == Op::kAcosh) return Acosh(a);
  if constexpr (kOp == Op::kAtanh) return Atanh(a);
  if constexpr (kOp == Op::kErf) return Erf(a);
  if constexpr (kOp == Op::kAtan2) return Atan2(a, b);
  if constexpr (kOp == Op::kHypot) return Hypot(a, b);
}

// Void for a function without a short path.
template <Op kOp, typename R>
HWY_INLINE auto Try([[maybe_unused]] R a, [[maybe_unused]] R b) {
  if constexpr (kOp == Op::kPow) return TryPower(a, b);
  if constexpr (kOp == Op::kLog) return TryLog(a);
  if constexpr (kOp == Op::kLog2) return TryLog<math::Base::kTwo>(a);
  if constexpr (kOp == Op::kLog10) return TryLog<math::Base::kTen>(a);
  if constexpr (kOp == Op::kSin) return TryCircularFunction<math::Circular::kSin>(a);
  if constexpr (kOp == Op::kCos) return TryCircularFunction<math::Circular::kCos>(a);
  if constexpr (kOp == Op::kTan) return TryCircularFunction<math::Circular::kTan>(a);
  if constexpr (kOp == Op::kAtan2) return TryAtan2(a, b);
  if constexpr (kOp == Op::kHypot) return TryHypot(a, b);
}

// A call keeps the long path from taking the short one's registers.
template <Op kOp, typename D>
HWY_NOINLINE hn::Vec<D> Rare(hn::Vec<D> a, hn::Vec<D> b) {
  return Whole<kOp, math::Number<D>>(a, b).raw;
}

template <Op kOp, typename D>
HWY_INLINE hn::Vec<D> Apply(D d, hn::Vec<D> a, hn::Vec<D> b) {
  using R = math::Number<D>;
  if constexpr (std::is_void_v<decltype(Try<kOp, R>(a, b))>) {
    return Whole<kOp, R>(a, b).raw;
  } else {
    const auto [value, valid] = Try<kOp, R>(a, b);
    if (HWY_LIKELY(hn::AllTrue(d, valid.raw))) return value.raw;
    return Rare<kOp, D>(a, b);
  }
}

template <Op kOp, typename T>
void Loop(const Call& original) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr size_t kGranule = kLineBytes / sizeof(T);
  constexpr bool kIsBinary = kOp == Op::kPow || kOp >= Op::kAtan2;
  const Call call = original;  // The compiler must assume that a store changes the original.
  const std::byte* first = call.in[0];
  const std::byte* second = call.in[1];
  for (size_t done = 0; done < call.count * sizeof(T); done += kLineBytes) {
    T* out = reinterpret_cast<T*>(call.out + done);
    for (size_t i = 0; i < kGranule; i += hn::MaxLanes(kTag)) {
      const auto a = hn::LoadU(kTag, reinterpret_cast<const T*>(first) + i);
      const auto b = kIsBinary ? hn::LoadU(kTag, reinterpret_cast<const T*>(second) + i) : a;
      hn::StoreU(Apply<kOp>(kTag, a, b), kTag, out + i);
    }
    first += call.step[0] * kGranule;
    second += call.step[1] * kGranule;
  }
}

constexpr int kFirst = static_cast<int>(Op::kExp);
constexpr int kCount = static_cast<int>(Op::kHypot) + 1 - kFirst;

template <typename T, int... kOffsets>
Primitive LoopOf(Op op, std::integer_sequence<int, kOffsets...> /*offsets*/) {
  constexpr std::array kLoops = {&Loop<static_cast<Op>(kFirst + kOffsets), T>...};
  return {op == Op::kPow ? &Loop<Op::kPow, T> : kLoops[static_cast<int>(op) - kFirst],
          kLineBytes / sizeof(T)};
}

Primitive FunctionLoop(Op op, DType type) {
  constexpr auto kOffsets = std::make_integer_sequence<int, kCount>();
  return type == DType::kFloat32 ? LoopOf<float>(op, kOffsets) : LoopOf<double>(op, kOffsets);
}

}  // namespace
}  // namespace sw::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::host {

HWY_EXPORT(FunctionLoop);

Primitive FindFunctionLoop(ir::Op op, DType type) {
  return HWY_DYNAMIC_DISPATCH(FunctionLoop)(op, type);
}

}  // namespace sw::host
#endif
