// What the vector loops do to each vector. Every function takes three operands and ignores those
// that it does not need. Highway includes this file once for each instruction set.

#if defined(STRIDEWISE_HOST_VECTOR_OPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef STRIDEWISE_HOST_VECTOR_OPS_INL_H_
#undef STRIDEWISE_HOST_VECTOR_OPS_INL_H_
#else
#define STRIDEWISE_HOST_VECTOR_OPS_INL_H_
#endif

#include "core/compiler/ir/ir.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using ir::Op;

// Instruction sets differ on NaNs and on zeros of either sign. Here a NaN wins, and -0 < +0.
template <Op kOp, typename D, typename V>
HWY_INLINE V Extreme(D /*d*/, V a, V b) {
  if constexpr (hwy::IsFloat<hn::TFromD<D>>()) {
    const V extreme = kOp == Op::kMin ? hn::Or(hn::Min(a, b), hn::Min(b, a))
                                      : hn::And(hn::Max(a, b), hn::Max(b, a));
    return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::Add(a, b), extreme);
  } else {
    return kOp == Op::kMin ? hn::Min(a, b) : hn::Max(a, b);
  }
}

template <Op kOp>
struct Single {
  template <typename D, typename V>
  static HWY_INLINE V Apply([[maybe_unused]] D d, V a, [[maybe_unused]] V b, [[maybe_unused]] V c) {
    [[maybe_unused]] constexpr int kLastBit = (sizeof(hn::TFromD<D>) * 8) - 1;
    if constexpr (kOp == Op::kAdd) return hn::Add(a, b);
    if constexpr (kOp == Op::kSub) return hn::Sub(a, b);
    if constexpr (kOp == Op::kMul) return hn::Mul(a, b);
    if constexpr (kOp == Op::kDiv) return hn::Div(a, b);
    if constexpr (kOp == Op::kMin || kOp == Op::kMax) return Extreme<kOp>(d, a, b);
    if constexpr (kOp == Op::kNeg) return hn::Neg(a);
    if constexpr (kOp == Op::kAbs) return hn::Abs(a);
    if constexpr (kOp == Op::kFma) return hn::MulAdd(a, b, c);
    // Highway's baseline Floor loses the sign of -0.
    if constexpr (kOp == Op::kFloor) return hn::CopySign(hn::Floor(a), a);
    if constexpr (kOp == Op::kSqrt) return hn::Sqrt(a);
    if constexpr (kOp == Op::kAnd) return hn::And(a, b);
    if constexpr (kOp == Op::kOr) return hn::Or(a, b);
    if constexpr (kOp == Op::kXor) return hn::Xor(a, b);
    if constexpr (kOp == Op::kNot) return hn::Not(a);
    if constexpr (kOp == Op::kShiftLeft) return hn::Shl(a, hn::And(b, hn::Set(d, kLastBit)));
    if constexpr (kOp == Op::kShiftRight) return hn::Shr(a, hn::And(b, hn::Set(d, kLastBit)));
    if constexpr (kOp == Op::kEqual) return hn::VecFromMask(d, hn::Eq(a, b));
    if constexpr (kOp == Op::kNotEqual) return hn::VecFromMask(d, hn::Not(hn::Eq(a, b)));
    if constexpr (kOp == Op::kLess) return hn::VecFromMask(d, hn::Lt(a, b));
    if constexpr (kOp == Op::kLessEqual) return hn::VecFromMask(d, hn::Le(a, b));
    if constexpr (kOp == Op::kSelect) return hn::IfVecThenElse(a, b, c);
  }
};

struct Identity {
  template <typename D, typename V>
  static HWY_INLINE V Apply(D /*d*/, V a, V /*b*/, V /*c*/) {
    return a;
  }
};

struct Conversion {
  template <typename D, typename V>
  static HWY_INLINE hn::Vec<D> Apply(D d, V a, V /*b*/, V /*c*/) {
    using From = hn::TFromV<V>;
    if constexpr (sizeof(From) == sizeof(hn::TFromD<D>)) {
      return hn::ConvertTo(d, a);
    } else if constexpr (sizeof(From) < sizeof(hn::TFromD<D>)) {
      return hn::PromoteTo(d, a);
    } else if constexpr (hwy::IsFloat<From>()) {
      return hn::DemoteTo(d, a);
    } else {
      return hn::TruncateTo(d, a);
    }
  }
};

struct DecodeFloat16 {
  template <typename D, typename V>
  static HWY_INLINE hn::Vec<D> Apply(D d, V a, V /*b*/, V /*c*/) {
    const auto number = hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), a));
    // Highway's baseline takes infinities and NaNs for large numbers.
    const auto is_special = hn::Ge(hn::Abs(number), hn::Set(d, 0x1p16F));
    return hn::Or(number, hn::IfThenElseZero(is_special, hn::Inf(d)));
  }
};

struct EncodeFloat16 {
  template <typename D, typename V>
  static HWY_INLINE hn::Vec<D> Apply(D d, V a, V /*b*/, V /*c*/) {
    const hn::RebindToSigned<D> words;
    const auto bits = hn::BitCast(words, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), a));
    const auto sign = hn::And(bits, hn::SignBit(words));
    // NaNs are quiet by now, so this drops their payloads.
    return hn::BitCast(d, hn::Or(sign, hn::Min(hn::Xor(bits, sign), hn::Set(words, 0x7E00))));
  }
};

struct DecodeBfloat16 {
  template <typename D, typename V>
  static HWY_INLINE hn::Vec<D> Apply(D d, V a, V /*b*/, V /*c*/) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::bfloat16_t, D>(), a));
  }
};

// Highway does not say how it rounds to bfloat16.
struct EncodeBfloat16 {
  template <typename D, typename V>
  static HWY_INLINE hn::Vec<D> Apply(D d, V a, V /*b*/, V /*c*/) {
    const hn::DFromV<V> floats;
    const hn::RebindToUnsigned<decltype(floats)> words;
    const V quiet = hn::CopySignToAbs(hn::BitCast(floats, hn::Set(words, 0x7FC0'0000)), a);
    const auto bits = hn::BitCast(words, hn::IfThenElse(hn::IsNaN(a), quiet, a));
    const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto raised = hn::Add(hn::Add(bits, hn::Set(words, 0x7FFF)), is_odd);
    return hn::TruncateTo(d, hn::ShiftRight<16>(raised));
  }
};

}  // namespace sw::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
