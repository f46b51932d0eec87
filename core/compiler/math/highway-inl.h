// The functions of formulas.inc on Highway vectors of float or double. Include it once for each
// target, after hwy/foreach_target.h. Vectors must have a fixed size, which rules out SVE and RVV.
//
//   hn::Store(Exp(Number<D>(hn::Load(d, in))).raw, d, out);

// Highway's guard, which lets the header in again for each target.
#if defined(STRIDEWISE_MATH_HIGHWAY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef STRIDEWISE_MATH_HIGHWAY_INL_H_
#undef STRIDEWISE_MATH_HIGHWAY_INL_H_
#else
#define STRIDEWISE_MATH_HIGHWAY_INL_H_
#endif

#include <array>
#include <numbers>
#include <type_traits>
#include <utility>

#include "core/compiler/math/format.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::math::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Floats and words of one width share the mask of the floats.
template <typename D>
struct Mask {
  HWY_INLINE Mask operator~() const { return {hn::Not(raw)}; }
  HWY_INLINE Mask operator&(Mask b) const { return {hn::And(raw, b.raw)}; }
  HWY_INLINE Mask operator|(Mask b) const { return {hn::Or(raw, b.raw)}; }

  hn::Mask<D> raw;
};

// The operators are members because GCC does not apply the target's pragma to friends.
template <typename D>
struct Number {
  using Format = math::Format<hn::TFromD<D>>;
  static constexpr bool kFusesFma = HWY_NATIVE_FMA;

  HWY_INLINE Number(hn::Vec<D> vector) : raw(vector) {}
  template <typename Constant, typename = std::enable_if_t<std::is_arithmetic_v<Constant>>>
  HWY_INLINE Number(Constant constant) : raw(hn::Set(D(), static_cast<hn::TFromD<D>>(constant))) {}

  HWY_INLINE Number operator-() const { return hn::Neg(raw); }
  HWY_INLINE Number operator+(Number b) const { return hn::Add(raw, b.raw); }
  HWY_INLINE Number operator-(Number b) const { return hn::Sub(raw, b.raw); }
  HWY_INLINE Number operator*(Number b) const { return hn::Mul(raw, b.raw); }
  HWY_INLINE Number operator/(Number b) const { return hn::Div(raw, b.raw); }
  HWY_INLINE Number operator&(Number b) const { return hn::And(raw, b.raw); }
  HWY_INLINE Number operator|(Number b) const { return hn::Or(raw, b.raw); }
  HWY_INLINE Number operator^(Number b) const { return hn::Xor(raw, b.raw); }
  HWY_INLINE Number operator<<(Number count) const { return hn::Shl(raw, count.raw); }
  HWY_INLINE Number operator>>(Number count) const { return hn::Shr(raw, count.raw); }
  HWY_INLINE Number operator<<(int count) const { return hn::ShiftLeftSame(raw, count); }
  HWY_INLINE Number operator>>(int count) const { return hn::ShiftRightSame(raw, count); }
  HWY_INLINE Mask<D> operator<(Number b) const { return {hn::Lt(raw, b.raw)}; }
  HWY_INLINE Mask<D> operator<=(Number b) const { return {hn::Le(raw, b.raw)}; }
  HWY_INLINE Mask<D> operator>(Number b) const { return b < *this; }
  HWY_INLINE Mask<hn::RebindToFloat<D>> operator==(Number b) const {
    return {hn::RebindMask(hn::RebindToFloat<D>(), hn::Eq(raw, b.raw))};
  }

  hn::Vec<D> raw;
};

// A number or a constant.
template <typename D>
using Operand = std::type_identity_t<Number<D>>;

template <typename D>
HWY_INLINE Number<D> Quotient(Number<D> a, Operand<D> b) {
  return a / b;
}

template <typename D>
HWY_INLINE Number<D> Reciprocal(Number<D> b) {
  return Number<D>(1) / b;
}

template <typename D>
HWY_INLINE Number<D> Floor(Number<D> a) {
  return hn::Floor(a.raw);
}

template <typename D>
HWY_INLINE Number<D> Root(Number<D> a) {
  return hn::Sqrt(a.raw);
}

template <typename D>
HWY_INLINE Number<D> ConstantLike(Number<D> /*a*/, double constant) {
  return constant;
}

template <typename D>
HWY_INLINE Number<D> Fma(Number<D> a, Operand<D> b, Operand<D> c) {
  return hn::MulAdd(a.raw, b.raw, c.raw);
}

template <typename D>
HWY_INLINE Number<D> Fnma(Number<D> a, Operand<D> b, Operand<D> c) {
  return hn::NegMulAdd(a.raw, b.raw, c.raw);
}

template <typename D>
HWY_INLINE Number<D> Abs(Number<D> a) {
  return hn::Abs(a.raw);
}

template <typename D>
HWY_INLINE Number<D> WithSign(Number<D> a, Operand<D> b) {
  return hn::CopySignToAbs(a.raw, b.raw);
}

template <typename D>
HWY_INLINE Number<D> Select(Mask<D> mask, Operand<D> a, Operand<D> b) {
  return hn::IfThenElse(mask.raw, a.raw, b.raw);
}

template <typename D, typename Words, typename = hwy::EnableIf<!std::is_same_v<D, Words>>>
HWY_INLINE Number<Words> Select(Mask<D> mask, Operand<Words> a, Number<Words> b) {
  return hn::IfThenElse(hn::RebindMask(Words(), mask.raw), a.raw, b.raw);
}

// Given a NaN, the minimum and maximum of x86 return their second operand.
inline constexpr bool kMinKeepsSecond = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2;

template <typename D>
HWY_INLINE Number<D> AtMost(Number<D> a, Operand<D> limit) {
  if constexpr (kMinKeepsSecond) return hn::Min(limit.raw, a.raw);
  return Select(limit < a, limit, a);
}

template <typename D>
HWY_INLINE Number<D> AtLeast(Number<D> a, Operand<D> limit) {
  if constexpr (kMinKeepsSecond) return hn::Max(limit.raw, a.raw);
  return Select(a < limit, limit, a);
}

template <typename D>
HWY_INLINE Number<D> Clamp(Number<D> a, double limit) {
  return AtLeast(AtMost(a, limit), -limit);
}

template <typename D>
HWY_INLINE Number<hn::RebindToUnsigned<D>> ToBits(Number<D> a) {
  return hn::BitCast(hn::RebindToUnsigned<D>(), a.raw);
}

template <typename D>
HWY_INLINE Number<hn::RebindToFloat<D>> FromBits(Number<D> a) {
  return hn::BitCast(hn::RebindToFloat<D>(), a.raw);
}

#define SW_FORMULA HWY_INLINE
#include "core/compiler/math/formulas.inc"
#undef SW_FORMULA

}  // namespace sw::math::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
