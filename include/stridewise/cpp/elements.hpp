// The element types that C++17 lacks, and what there is to ask of a dtype.
#ifndef STRIDEWISE_CPP_ELEMENTS_HPP_
#define STRIDEWISE_CPP_ELEMENTS_HPP_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>

#include "stridewise/stridewise.hpp"

namespace stridewise {

constexpr bool operator==(DType a, DType b) { return a.value == b.value; }
constexpr bool operator!=(DType a, DType b) { return a.value != b.value; }

// As NumPy spells it: "float32".
inline std::string Name(DType dtype) { return internal::NameOf(dtype.value); }

namespace operands {

// A float of 16 bits, for filling and reading arrays. Arithmetic on it is that of float.
template <int kFractionBits>
class Half {
 public:
  Half() = default;
  // Rounds to nearest even.
  explicit Half(double value) : bits_(Encode(value)) {}

  static Half FromBits(uint16_t bits) {
    Half half;
    half.bits_ = bits;
    return half;
  }
  uint16_t bits() const { return bits_; }

  operator float() const {
    const int magnitude = bits_ & ~kSign;
    const int exponent = std::max(magnitude >> kFractionBits, 1);
    const int significand = magnitude - ((exponent - 1) << kFractionBits);
    float value = std::numeric_limits<float>::quiet_NaN();
    if (magnitude == kInfinity) value = std::numeric_limits<float>::infinity();
    if (magnitude < kInfinity) {
      value = std::ldexp(static_cast<float>(significand), exponent - kBias - kFractionBits);
    }
    return (bits_ & kSign) != 0 ? -value : value;
  }

 private:
  static constexpr int kSign = 0x8000;
  static constexpr int kInfinity = kSign - (1 << kFractionBits);
  static constexpr int kBias = kInfinity >> (kFractionBits + 1);

  // It works on the bits, so that neither the rounding mode nor -ffast-math changes the result.
  static uint16_t Encode(double value) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return static_cast<uint16_t>(((bits >> 48) & kSign) | EncodeMagnitude(bits << 1 >> 1));
  }

  static uint64_t EncodeMagnitude(uint64_t bits) {
    constexpr uint64_t kLeadingOne = uint64_t{1} << 52;
    if (bits > 0x7FF * kLeadingOne) return kInfinity | (1 << (kFractionBits - 1));
    const int exponent = static_cast<int>(bits >> 52) - 1023 + kBias;
    if (exponent > 2 * kBias) return kInfinity;
    // A subnormal result keeps fewer bits.
    const int dropped = 52 - kFractionBits + std::max(1 - exponent, 0);
    if (dropped > 53) return 0;
    const uint64_t significand = kLeadingOne | (bits % kLeadingOne);
    const uint64_t below_half = (uint64_t{1} << (dropped - 1)) - 1;
    const uint64_t rounded = (significand + below_half + ((significand >> dropped) & 1)) >> dropped;
    // The leading one, and any carry, add to the exponent.
    return (static_cast<uint64_t>(std::max(exponent - 1, 0)) << kFractionBits) + rounded;
  }

  uint16_t bits_ = 0;
};

}  // namespace operands

using Float16 = operands::Half<10>;
using BFloat16 = operands::Half<7>;

namespace internal {

template <>
constexpr sw_dtype DTypeOf<Float16>() {
  return SW_FLOAT16;
}
template <>
constexpr sw_dtype DTypeOf<BFloat16>() {
  return SW_BFLOAT16;
}

template <typename T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

}  // namespace internal
}  // namespace stridewise

#endif  // STRIDEWISE_CPP_ELEMENTS_HPP_
