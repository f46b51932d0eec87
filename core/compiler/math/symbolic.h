// The functions of formulas.inc on IR values, and the typed numbers that they are written with.
// Arithmetic on a Number emits instructions; a constant takes the type of the number beside it.
#pragma once

#include <array>
#include <numbers>
#include <type_traits>
#include <utility>

#include "core/compiler/ir/builder.h"
#include "core/compiler/math/format.h"

namespace sw::math::symbolic {

using Mask = ir::Value;

// How well the device divides and takes square roots. The CPU rounds them correctly and fuses Fma,
// so the formulas use its own instructions, and have the bits that they have in highway-inl.h.
enum class Division : uint8_t { kEstimated, kExact };

template <typename T, Division kDivision = Division::kEstimated>
class Number {
 public:
  using Format = math::Format<T>;
  static constexpr bool kFusesFma = kDivision == Division::kExact;
  static constexpr DType kType = std::is_same_v<T, float>    ? DType::kFloat32
                                 : std::is_same_v<T, double> ? DType::kFloat64
                                 : std::is_signed_v<T>       ? SignedOfBits(8 * sizeof(T))
                                                             : UnsignedOfBits(8 * sizeof(T));

  Number(ir::Value value) : value_(value) {}
  template <typename Constant, typename = std::enable_if_t<std::is_arithmetic_v<Constant>>>
  Number(Constant constant)
      : bits_(std::bit_cast<typename Format::Word>(static_cast<T>(constant))) {}

  // Nothing for a constant, which belongs to no kernel until it meets a value of one.
  ir::Value value() const { return value_; }
  ir::Value Beside(ir::Value other) const {
    return value_.exists() ? value_ : other.builder().Constant(kType, bits_);
  }

  friend Number operator-(Number a) { return -a.value_; }
  friend Number operator+(Number a, Number b) { return Emit(ir::Op::kAdd, a, b); }
  friend Number operator-(Number a, Number b) { return Emit(ir::Op::kSub, a, b); }
  friend Number operator*(Number a, Number b) { return Emit(ir::Op::kMul, a, b); }
  friend Number operator&(Number a, Number b) { return Emit(ir::Op::kAnd, a, b); }
  friend Number operator|(Number a, Number b) { return Emit(ir::Op::kOr, a, b); }
  friend Number operator^(Number a, Number b) { return Emit(ir::Op::kXor, a, b); }
  friend Number operator<<(Number a, Number b) { return Emit(ir::Op::kShiftLeft, a, b); }
  friend Number operator>>(Number a, Number b) { return Emit(ir::Op::kShiftRight, a, b); }
  friend Number Min(Number a, Number b) { return Emit(ir::Op::kMin, a, b); }
  friend Number Max(Number a, Number b) { return Emit(ir::Op::kMax, a, b); }
  friend Number DeviceDivide(Number a, Number b) { return Emit(ir::Op::kDiv, a, b); }

  friend Mask operator==(Number a, Number b) { return Emit(ir::Op::kEqual, a, b, DType::kBool); }
  friend Mask operator!=(Number a, Number b) { return Emit(ir::Op::kNotEqual, a, b, DType::kBool); }
  friend Mask operator<(Number a, Number b) { return Emit(ir::Op::kLess, a, b, DType::kBool); }
  friend Mask operator<=(Number a, Number b) {
    return Emit(ir::Op::kLessEqual, a, b, DType::kBool);
  }
  friend Mask operator>(Number a, Number b) { return b < a; }
  friend Mask operator>=(Number a, Number b) { return b <= a; }

  friend Number Abs(Number a) { return ir::Abs(a.value_); }
  friend Number Floor(Number a) { return ir::Floor(a.value_); }
  friend Number Fma(Number a, Number b, Number c) {
    return ir::Fma(a.value_, b.Beside(a.value_), c.Beside(a.value_));
  }
  friend Number Fnma(Number a, Number b, Number c) { return Fma(-a, b, c); }
  friend Number Select(Mask mask, Number a, Number b) {
    return ir::Select(mask, a.Beside(mask), b.Beside(mask));
  }

 private:
  static ir::Value Emit(ir::Op op, Number a, Number b, DType type = kType) {
    const ir::Value known = a.value_.exists() ? a.value_ : b.value_;
    const ir::Value first = a.Beside(known);
    return known.builder().Emit(op, type, first, b.Beside(known));
  }

  ir::Value value_;
  uint64_t bits_ = 0;
};

// The signed integers that are as wide as T.
template <typename T>
using Integer = Number<std::make_signed_t<typename Format<T>::Word>>;

template <typename To, typename T, Division kDivision>
To Bitcast(Number<T, kDivision> a) {
  return ir::Bitcast(a.value(), To::kType);
}

template <typename To, typename T, Division kDivision>
To Convert(Number<T, kDivision> a) {
  return ir::Convert(a.value(), To::kType);
}

template <typename T, Division kDivision>
auto ToBits(Number<T, kDivision> a) {
  return Bitcast<Number<typename Format<T>::Word, kDivision>>(a);
}

template <typename T, Division kDivision>
auto FromBits(Number<T, kDivision> a) {
  return Bitcast<Number<std::conditional_t<sizeof(T) == 4, float, double>, kDivision>>(a);
}

template <typename T, Division kDivision>
Number<T, kDivision> WithSign(Number<T, kDivision> a, Number<T, kDivision> b) {
  return FromBits(ToBits(a) | (ToBits(b) & Format<T>::kSignMask));
}

template <typename T, Division kDivision>
Number<T, kDivision> AtMost(Number<T, kDivision> a, double limit) {
  return Select(a > limit, limit, a);
}

template <typename T, Division kDivision>
Number<T, kDivision> AtLeast(Number<T, kDivision> a, double limit) {
  return Select(a < limit, limit, a);
}

template <typename T, Division kDivision>
Number<T, kDivision> ConstantLike(Number<T, kDivision> a, double constant) {
  return a.value().Like(constant);
}

template <typename T, Division kDivision>
Number<T, kDivision> Clamp(Number<T, kDivision> a, double limit) {
  const Number<T, kDivision> bound = a.value().Like(limit);
  return Select(Abs(a) > bound, WithSign(bound, a), a);
}

// 1 / b within 2.5 ULP, for 2^-126 <= |b| <= 2^126. Vulkan promises no more of a float64 division
// than of a float32 one, so float64 starts from the cheaper of the two and refines it.
template <typename T, Division kDivision>
Number<T, kDivision> Reciprocal(Number<T, kDivision> b) {
  if constexpr (kDivision == Division::kExact) return DeviceDivide(1, b);
  auto y = Convert<Number<T, kDivision>>(DeviceDivide(1, Convert<Number<float>>(b)));
  if constexpr (!Format<T>::kSingle) {
    const Number<T, kDivision> error = Fnma(b, y, 1);
    y = Fma(y, Fma(error, error, error), y);
  }
  return y;
}

template <typename T, Division kDivision>
Number<T, kDivision> operator/(Number<T, kDivision> a, Number<T, kDivision> b) {
  return Format<T>::kSingle || kDivision == Division::kExact ? DeviceDivide(a, b)
                                                             : a * Reciprocal(b);
}

template <typename T, Division kDivision>
Number<T, kDivision> Quotient(Number<T, kDivision> a, Number<T, kDivision> b) {
  if constexpr (kDivision == Division::kExact) return DeviceDivide(a, b);
  const Number<T, kDivision> y = Reciprocal(b);
  const Number<T, kDivision> q = a * y;
  return Fma(Fnma(q, b, a), y, q);
}

// Newton's steps from the device's float32 estimate. The small term keeps the slope at 0 finite.
template <typename T, Division kDivision>
Number<T, kDivision> Root(Number<T, kDivision> a) {
  if constexpr (kDivision == Division::kExact) return ir::Sqrt(a.value());
  const Number<float> estimate = ir::Sqrt(Convert<Number<float>>(a).value());
  const auto slope = Convert<Number<T, kDivision>>(DeviceDivide(0.5, estimate + 0x1p-100));
  auto root = Convert<Number<T, kDivision>>(estimate);
  if constexpr (!Format<T>::kSingle) root = Fma(Fnma(root, root, a), slope, root);
  return Fma(Fnma(root, root, a), slope, root);
}

#define SW_FORMULA
#include "core/compiler/math/formulas.inc"
#undef SW_FORMULA

}  // namespace sw::math::symbolic
