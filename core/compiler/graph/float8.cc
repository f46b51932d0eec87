#include "core/compiler/graph/float8.h"

#include <bit>
#include <cmath>

#include "core/compiler/graph/half.h"

namespace sw {
namespace {

using ir::Value;

constexpr uint32_t kInfinity32 = 0x7F80'0000;
constexpr uint32_t kNan32 = 0x7FC0'0000;
constexpr uint32_t kSign = 0x80;

// Describes every float8 format but e8m0fnu, which is a bare exponent: no sign, no fraction and no
// zero.
struct Format {
  enum class Specials : uint8_t {
    kIeee,
    kOnlyNan,             // "fn": the highest magnitude is NaN
    kNanForNegativeZero,  // "fnuz"
  };

  int fraction_bits;
  int bias;
  Specials specials;

  int dropped_bits() const { return 23 - fraction_bits; }
  uint32_t rebias() const { return static_cast<uint32_t>(127 - bias) << 23; }
  double smallest_normal() const { return std::ldexp(1.0, 1 - bias); }
  double smallest() const { return std::ldexp(smallest_normal(), -fraction_bits); }
  // The code after that of the largest finite number, which is what an overflow gives.
  uint32_t overflow() const {
    if (specials == Specials::kIeee) return 0x7FU >> fraction_bits << fraction_bits;
    return specials == Specials::kOnlyNan ? 0x7F : kSign;
  }
};

Format FormatOf(DType type) {
  using enum Format::Specials;
  switch (type) {
    case DType::kFloat8E3m4: return {4, 3, kIeee};
    case DType::kFloat8E4m3: return {3, 7, kIeee};
    case DType::kFloat8E4m3b11fnuz: return {3, 11, kNanForNegativeZero};
    case DType::kFloat8E4m3fn: return {3, 7, kOnlyNan};
    case DType::kFloat8E4m3fnuz: return {3, 8, kNanForNegativeZero};
    case DType::kFloat8E5m2: return {2, 15, kIeee};
    default: return {2, 16, kNanForNegativeZero};
  }
}

uint32_t BitsOf(double number) { return std::bit_cast<uint32_t>(static_cast<float>(number)); }

Value DecodeExponent(Value code, DType wide) {
  const Value bits = Select(code == code.Like(0xFF), code.Like(kNan32), code << code.Like(23));
  // The smallest number, 2^-127, is subnormal in float32, so a device might flush it on the way to
  // float64.
  const Value number = Convert(Bitcast(bits, DType::kFloat32), wide);
  return Select(code == code.Like(0), number.Like(0x1p-127), number);
}

// Rounds to e8m0fnu. As in ml_dtypes and PyTorch, a tie rounds up, and so does everything between
// the two smallest numbers.
Value EncodeExponent(Value value) {
  if (IsInteger(value.type()) && Bits(value.type()) >= 32) {
    // The two leading bits decide. Clearing the third keeps float32's rounding away from them.
    value = Select(value > value.Like(0), value & ~(value >> value.Like(2)), value);
  }
  const Value bits = Float32BitsToOdd(value);
  const auto at = [&](uint32_t constant) { return bits.Like(constant); };
  const Value is_lowest = value.type() == DType::kFloat64 ? value <= value.Like(0x1p-127)
                                                          : bits <= at(BitsOf(0x1p-127));
  const Value code = Select(is_lowest, at(0), Max((bits + at(1U << 22)) >> at(23), at(1)));
  return Select((bits == at(0)) | (bits >= at(kInfinity32)), at(0xFF), code);
}

Value Decode(Value code, const Format& format) {
  const auto at = [&](uint32_t constant) { return code.Like(constant); };
  const Value magnitude = code & at(kSign - 1);
  const Value count = Convert(Bitcast(magnitude, DType::kInt32), DType::kFloat32);
  const Value subnormal = Bitcast(count * count.Like(format.smallest()), DType::kUint32);
  const Value normal = (magnitude << at(format.dropped_bits())) + at(format.rebias());
  Value bits = Select(magnitude < at(1U << format.fraction_bits), subnormal, normal);
  if (format.specials == Format::Specials::kNanForNegativeZero) {
    bits = Select(code == at(kSign), at(kNan32), bits);
  } else {
    bits = Select(magnitude >= at(format.overflow()), at(kNan32), bits);
  }
  if (format.specials == Format::Specials::kIeee) {
    bits = Select(magnitude == at(format.overflow()), at(kInfinity32), bits);
  }
  return Bitcast(bits | ((code ^ magnitude) << at(24)), DType::kFloat32);
}

Value Encode(Value value, const Format& format) {
  const Value bits = Float32BitsToOdd(value);
  const auto at = [&](uint32_t constant) { return bits.Like(constant); };
  const Value magnitude = bits & at(0x7FFF'FFFF);
  const Value normal =
      ShiftRightToNearestEven(magnitude - at(format.rebias()), format.dropped_bits());
  // One float32 ulp of `rounder` equals the format's smallest subnormal, so adding it rounds to a
  // multiple of that.
  const double rounder = std::ldexp(format.smallest(), 23);
  const Value number = Bitcast(magnitude, DType::kFloat32);
  const Value subnormal =
      Bitcast(number + number.Like(rounder), DType::kUint32) - at(BitsOf(rounder));
  Value code = Select(magnitude < at(BitsOf(format.smallest_normal())), subnormal,
                      Min(normal, at(format.overflow())));
  if (format.specials == Format::Specials::kIeee) {
    const uint32_t nan = format.overflow() | (1U << (format.fraction_bits - 1));
    code = Select(magnitude > at(kInfinity32), at(nan), code);
  }
  const Value with_sign = code | ((bits ^ magnitude) >> at(24));
  if (format.specials != Format::Specials::kNanForNegativeZero) return with_sign;
  return Select(code == at(0), code, with_sign);
}

}  // namespace

Float8Limits LimitsOfFloat8(DType type) {
  if (type == DType::kFloat8E8m0fnu) return {1, 0x1p127, 0x1p-127, 0x1p-127};
  const Format format = FormatOf(type);
  const double highest =
      std::bit_cast<float>(((format.overflow() - 1) << format.dropped_bits()) + format.rebias());
  return {std::ldexp(1.0, -format.fraction_bits), highest, -highest, format.smallest_normal()};
}

Value DecodeFloat8(Value bits, DType type, DType wide) {
  const Value code = Convert(bits, DType::kUint32);
  if (type == DType::kFloat8E8m0fnu) return DecodeExponent(code, wide);
  return Convert(Decode(code, FormatOf(type)), wide);
}

Value EncodeFloat8(Value value, DType type) {
  const Value code =
      type == DType::kFloat8E8m0fnu ? EncodeExponent(value) : Encode(value, FormatOf(type));
  return Convert(code, DType::kUint8);
}

}  // namespace sw
