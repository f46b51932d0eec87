// The vector loops of primitives.h, compiled once for each instruction set.

#include <algorithm>
#include <type_traits>

#include "core/compiler/targets/host/instruction_sets.h"
#include "core/compiler/targets/host/primitives.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compiler/targets/host/vector_loops.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "core/compiler/targets/host/vector_ops-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::host::HWY_NAMESPACE {
namespace {

template <typename Function, typename Out, typename In>
void Map(const Call& call) {
  using Widest = std::conditional_t<(sizeof(Out) > sizeof(In)), Out, In>;
  constexpr size_t kGranule = kLineBytes / sizeof(Widest);
  constexpr hn::Rebind<In, hn::ScalableTag<Widest>> kFrom;
  constexpr hn::Rebind<Out, hn::ScalableTag<Widest>> kTo;

  // Copied, because the compiler must assume that a store changes `call`.
  const In* a = reinterpret_cast<const In*>(call.in[0]);
  const In* b = reinterpret_cast<const In*>(call.in[1]);
  const In* c = reinterpret_cast<const In*>(call.in[2]);
  const size_t a_step = call.step[0] * (kGranule / sizeof(In));
  const size_t b_step = call.step[1] * (kGranule / sizeof(In));
  const size_t c_step = call.step[2] * (kGranule / sizeof(In));
  Out* out = reinterpret_cast<Out*>(call.out);

  for (const Out* end = out + call.count; out != end; out += kGranule) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGranule; i += hn::MaxLanes(kTo)) {
      // Loads that the function does not use are optimised away.
      const auto result = Function::Apply(kTo, hn::LoadU(kFrom, a + i), hn::LoadU(kFrom, b + i),
                                          hn::LoadU(kFrom, c + i));
      hn::StoreU(result, kTo, out + i);
    }
    a += a_step;
    b += b_step;
    c += c_step;
  }
}

template <typename Function, typename Out, typename In = Out>
constexpr Primitive kMap = {&Map<Function, Out, In>,
                            kLineBytes / std::max(sizeof(Out), sizeof(In))};

template <typename T>
void Ramp(const Call& call) {
  constexpr hn::ScalableTag<T> kTag;
  const auto stride = hn::Load(kTag, reinterpret_cast<const T*>(call.in[1]));
  const auto advance = hn::Mul(stride, hn::Set(kTag, hn::MaxLanes(kTag)));
  auto value = hn::Add(hn::Load(kTag, reinterpret_cast<const T*>(call.in[0])),
                       hn::Mul(stride, hn::Iota(kTag, 0)));
  T* out = reinterpret_cast<T*>(call.out);
  for (const T* end = out + call.count; out != end; out += hn::MaxLanes(kTag)) {
    hn::Store(value, kTag, out);
    value = hn::Add(value, advance);
  }
}

// The loop for `op`, if it is one of kOps.
template <typename T, Op... kOps>
Primitive Among(Op op) {
  Primitive found;
  ((found = op == kOps ? kMap<Single<kOps>, T> : found), ...);
  return found;
}

template <typename T>
Primitive FindOp(Op op) {
  using enum Op;
  using Bits = hwy::MakeUnsigned<T>;
  Primitive found = Among<Bits, kAnd, kOr, kXor, kNot, kSelect>(op);
  if (found.run) return found;
  if constexpr (std::is_floating_point_v<T>) {
    return Among<T, kAdd, kSub, kMul, kDiv, kMin, kMax, kNeg, kAbs, kFma, kFloor, kSqrt, kEqual,
                 kNotEqual, kLess, kLessEqual>(op);
  } else {
    if constexpr (sizeof(T) >= 4) {
      if (op == kShiftLeft) return kMap<Single<kShiftLeft>, Bits>;
      if (op == kShiftRight) return kMap<Single<kShiftRight>, T>;
    }
    if constexpr (std::is_signed_v<T>) {
      if (op == kAbs) return kMap<Single<kAbs>, T>;
    }
    found = Among<Bits, kAdd, kSub, kMul, kEqual>(op);
    return found.run ? found : Among<T, kMin, kMax, kLess>(op);
  }
}

template <typename From, typename To>
Primitive FindConversion() {
  constexpr bool kFromFloat = std::is_floating_point_v<From>;
  constexpr bool kToFloat = std::is_floating_point_v<To>;
  constexpr bool kResizes = sizeof(From) != sizeof(To);
  if constexpr (!kFromFloat && !kToFloat && kResizes) {
    // Only the sign of a widened value matters.
    using Source = std::conditional_t<(sizeof(From) < sizeof(To)), From, hwy::MakeUnsigned<From>>;
    using Target =
        std::conditional_t<std::is_signed_v<Source>, hwy::MakeSigned<To>, hwy::MakeUnsigned<To>>;
    return kMap<Conversion, Target, Source>;
  } else if constexpr ((kFromFloat && kToFloat && kResizes) ||
                       (kFromFloat != kToFloat && !kResizes) ||
                       (std::is_same_v<From, int32_t> && std::is_same_v<To, double>) ||
                       (std::is_same_v<From, double> && std::is_same_v<To, int32_t>)) {
    return kMap<Conversion, To, From>;
  } else {
    return {};
  }
}

Primitive VectorOp(Op op, DType type) {
  return VisitType(type, [&]<typename T>(T) { return FindOp<T>(op); });
}

Primitive VectorConversion(DType from, DType to) {
  return VisitType(from, [&]<typename From>(From) {
    return VisitType(to, []<typename To>(To) { return FindConversion<From, To>(); });
  });
}

Primitive HalfConversion(Op op, DType half) {
  const bool is_float16 = half == DType::kFloat16;
  if (op == Op::kDecodeHalf) {
    return is_float16 ? kMap<DecodeFloat16, float, uint16_t>
                      : kMap<DecodeBfloat16, float, uint16_t>;
  }
  return is_float16 ? kMap<EncodeFloat16, uint16_t, float> : kMap<EncodeBfloat16, uint16_t, float>;
}

Primitive CopyOfWidth(int width) {
  return VisitWidth(width, []<typename T>(T) { return kMap<Identity, T>; });
}

Primitive RampOfWidth(int width) {
  return {width == 4 ? &Ramp<uint32_t> : &Ramp<uint64_t>, kLineBytes / width};
}

}  // namespace
}  // namespace sw::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::host {

HWY_EXPORT(VectorOp);
HWY_EXPORT(VectorConversion);
HWY_EXPORT(HalfConversion);
HWY_EXPORT(CopyOfWidth);
HWY_EXPORT(RampOfWidth);

Primitive FindVectorOp(ir::Op op, DType type) {
  if (HasFunctionLoop(op, type)) return FindFunctionLoop(op, type);
  return HWY_DYNAMIC_DISPATCH(VectorOp)(op, type);
}

Primitive FindVectorConversion(DType from, DType to) {
  return HWY_DYNAMIC_DISPATCH(VectorConversion)(from, to);
}

Primitive FindHalfConversion(ir::Op op, DType half) {
  return HWY_DYNAMIC_DISPATCH(HalfConversion)(op, half);
}

Primitive FindCopy(int width) { return HWY_DYNAMIC_DISPATCH(CopyOfWidth)(width); }

Primitive FindRamp(int width) { return HWY_DYNAMIC_DISPATCH(RampOfWidth)(width); }

}  // namespace sw::host
#endif
