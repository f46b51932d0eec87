#include "core/compiler/graph/half.h"

#include <bit>
#include <cmath>

namespace sw {

using ir::Value;

Value Float32BitsToOdd(Value value) {
  const Value nearest = Convert(value, DType::kFloat32);
  const Value bits = Bitcast(nearest, DType::kUint32);
  if (value.type() != DType::kFloat64) return bits;
  const Value back = Convert(nearest, DType::kFloat64);
  const Value truncated = bits - Convert(Abs(back) > Abs(value), DType::kUint32);
  return truncated | Convert(back != value, DType::kUint32);
}

Value DecodeHalf(Value bits, DType half) {
  return bits.builder().Emit(ir::Op::kDecodeHalf, DType::kFloat32, bits, {}, {},
                             static_cast<uint64_t>(half));
}

Value EncodeHalf(Value value, DType half) {
  if (value.type() != DType::kFloat32) value = Bitcast(Float32BitsToOdd(value), DType::kFloat32);
  return value.builder().Emit(ir::Op::kEncodeHalf, DType::kUint16, value, {}, {},
                              static_cast<uint64_t>(half));
}

uint32_t RoundToOdd(double number) {
  const auto nearest = static_cast<float>(number);
  const uint32_t truncated =
      std::bit_cast<uint32_t>(nearest) - (std::abs(double{nearest}) > std::abs(number) ? 1 : 0);
  return truncated | (nearest != number ? 1 : 0);
}

}  // namespace sw
