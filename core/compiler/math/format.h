// The layout of float32 and float64, for code that is written once for both.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace sw::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

constexpr double TwoTo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

template <typename T>
struct Format {
  static constexpr bool kSingle = sizeof(T) == 4;
  using Word = std::conditional_t<kSingle, uint32_t, uint64_t>;

  static constexpr int kWordBits = 8 * sizeof(T);
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Word kFractionMask = (Word{1} << kFractionBits) - 1;
  static constexpr Word kExponentMask = Word{2 * kBias + 1} << kFractionBits;
  static constexpr Word kSignMask = ~(kExponentMask | kFractionMask);
  static constexpr double kMinNormal = std::numeric_limits<T>::min();

  // Adding it rounds a small number to an integer, which the sum holds in its lowest bits.
  static constexpr double kRounder = 1.5 * TwoTo(kFractionBits);

  static constexpr Word BitsOf(double x) { return std::bit_cast<Word>(static_cast<T>(x)); }
};

}  // namespace sw::math
