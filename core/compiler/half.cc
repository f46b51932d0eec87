#include "core/compiler/half.h"

#include <bit>
#include <cmath>

namespace sw {
namespace {

using ir::Value;

// float16 has 13 fewer fraction bits than float32, and an exponent bias that is 112 less.
constexpr int kDroppedBits = 13;
constexpr uint32_t kRebias = 112U << 23;
constexpr uint32_t kInfinity32 = 0x7F80'0000;

Value Float16Magnitude(Value magnitude) {
  const auto at = [&](uint32_t bits) { return magnitude.Like(bits); };
  const Value normal = ShiftRightToNearestEven(magnitude - at(kRebias), kDroppedBits);
  // The last place of 0.5 in float32 is that of float16's subnormals, so adding it rounds.
  const Value number = Bitcast(magnitude, DType::kFloat32);
  const Value subnormal =
      Bitcast(number + number.Like(0.5), DType::kUint32) - at(std::bit_cast<uint32_t>(0.5F));
  const Value is_subnormal = magnitude < at(std::bit_cast<uint32_t>(0x1p-14F));
  return Select(magnitude > at(kInfinity32), at(0x7E00),
                Select(is_subnormal, subnormal, Min(normal, at(0x7C00))));
}

}  // namespace

Value Float32BitsToOdd(Value value) {
  const Value nearest = Convert(value, DType::kFloat32);
  const Value bits = Bitcast(nearest, DType::kUint32);
  if (value.type() != DType::kFloat64) return bits;
  const Value back = Convert(nearest, DType::kFloat64);
  const Value truncated = bits - Convert(Abs(back) > Abs(value), DType::kUint32);
  return truncated | Convert(back != value, DType::kUint32);
}

Value ShiftRightToNearestEven(Value bits, int count) {
  const Value is_odd = (bits >> bits.Like(count)) & bits.Like(1);
  return (bits + bits.Like((1 << (count - 1)) - 1) + is_odd) >> bits.Like(count);
}

Value DecodeHalf(Value bits, DType half) {
  const Value wide = Convert(bits, DType::kUint32);
  const auto at = [&](uint32_t constant) { return wide.Like(constant); };
  if (half == DType::kBfloat16) return Bitcast(wide << at(16), DType::kFloat32);
  const Value magnitude = wide & at(0x7FFF);
  const Value shifted = magnitude << at(kDroppedBits);
  const Value count = Convert(Bitcast(magnitude, DType::kInt32), DType::kFloat32);
  const Value subnormal = Bitcast(count * count.Like(0x1p-24), DType::kUint32);
  const Value result = Select(magnitude >= at(0x7C00), shifted | at(kInfinity32),
                              Select(magnitude < at(0x400), subnormal, shifted + at(kRebias)));
  return Bitcast(result | ((wide ^ magnitude) << at(16)), DType::kFloat32);
}

Value EncodeHalf(Value value, DType half) {
  const Value bits = Float32BitsToOdd(value);
  const Value magnitude = bits & bits.Like(0x7FFF'FFFF);
  const Value sign = (bits ^ magnitude) >> bits.Like(16);
  const Value result = half == DType::kFloat16
                           ? Float16Magnitude(magnitude)
                           : Select(magnitude > bits.Like(kInfinity32), bits.Like(0x7FC0),
                                    ShiftRightToNearestEven(magnitude, 16));
  return Convert(sign | result, DType::kUint16);
}

uint32_t RoundToOdd(double number) {
  const auto nearest = static_cast<float>(number);
  const uint32_t truncated =
      std::bit_cast<uint32_t>(nearest) - (std::abs(double{nearest}) > std::abs(number) ? 1 : 0);
  return truncated | (nearest != number ? 1 : 0);
}

}  // namespace sw
