#include "core/compiler/graph/conversion.h"

#include <bit>
#include <cmath>

#include "core/compiler/graph/float8.h"
#include "core/compiler/graph/half.h"

namespace sw {
namespace {

// For a type whose limits the float holds exactly. A NaN fails the first test, and so becomes the
// lowest number, which is 0 if there is no sign.
ir::Value ClampingCast(ir::Value value, DType type) {
  const ir::Value lowest = value.Like(static_cast<double>(MinOf(type)));
  const ir::Value highest = value.Like(static_cast<double>(MaxOf(type)));
  if (IsSigned(type)) value = Select(IsNan(value), value.Like(0), value);
  value = Select(value > lowest, value, lowest);
  return Convert(Select(value < highest, value, highest), type);
}

ir::Value SaturatingCast(ir::Value value, DType type) {
  if (Bits(type) < Bits(value.type())) return ClampingCast(value, type);
  ir::Builder& builder = value.builder();
  // Both bounds are zero or powers of two, and so exact in every float type.
  const double past_highest = std::ldexp(1.0, Bits(type) - (IsSigned(type) ? 1 : 0));
  const ir::Value is_high = value >= value.Like(past_highest);
  const ir::Value is_low = value <= value.Like(static_cast<double>(MinOf(type)));
  const ir::Value safe = Select(is_high | is_low | IsNan(value), value.Like(0), value);
  return Select(is_high, builder.Constant(type, MaxOf(type)),
                Select(is_low, builder.Constant(type, MinOf(type)), Convert(safe, type)));
}

template <typename T>
T As(const Scalar& scalar, std::span<const double> floats) {
  return std::visit(
      [&](auto value) {
        if constexpr (std::is_same_v<decltype(value), RuntimeFloat>) {
          return static_cast<T>(floats[value.index]);
        } else if constexpr (std::is_same_v<decltype(value), RuntimeComplex>) {
          return static_cast<T>(floats[value.real.index]);
        } else if constexpr (std::is_same_v<decltype(value), Complex>) {
          return static_cast<T>(value.real);
        } else {
          return static_cast<T>(value);
        }
      },
      scalar);
}

}  // namespace

ir::Value Widen(ir::Value held, DType type) {
  if (IsFloat8(type)) return DecodeFloat8(held, type);
  return IsHalf(type) ? DecodeHalf(held, type) : held;
}

ir::Value Cast(ir::Value value, DType type) {
  if (value.type() == type) return value;
  if (type == DType::kBool) return value != value.Like(0);
  if (IsComplex(type)) return Convert(value, type);
  value = value.real();
  if (IsHalf(type)) return EncodeHalf(value, type);
  if (IsFloat8(type)) return EncodeFloat8(value, type);
  if (IsFloat(value.type()) && IsInteger(type)) return SaturatingCast(value, type);
  return Convert(value, type);
}

ir::Value Recast(ir::Value held, DType from, DType to) {
  // The smallest e8m0fnu number is subnormal in float32, and a device may flush it to zero.
  if (from == DType::kFloat8E8m0fnu) {
    if (to == DType::kBool) return held.builder().Constant(to, 1);
    if (PartOf(to) == DType::kFloat64) return Cast(DecodeFloat8(held, from, PartOf(to)), to);
  }
  return Cast(Widen(held, from), to);
}

double ToDouble(const Scalar& scalar, std::span<const double> floats) {
  return As<double>(scalar, floats);
}

Scalar ImaginaryPart(const Scalar& scalar) {
  if (const auto* runtime = std::get_if<RuntimeComplex>(&scalar)) return runtime->imaginary;
  const auto* complex = std::get_if<Complex>(&scalar);
  return complex != nullptr ? complex->imaginary : 0.0;
}

Complex ToComplex(const Scalar& scalar, std::span<const double> floats) {
  return {ToDouble(scalar, floats), ToDouble(ImaginaryPart(scalar), floats)};
}

uint64_t ToBits(const Scalar& scalar, DType type, std::span<const double> floats) {
  if (IsHeldAsBits(type)) return RoundToOdd(As<double>(scalar, floats));
  switch (type) {
    case DType::kBool: return As<bool>(scalar, floats) ? 1 : 0;
    case DType::kFloat32: return std::bit_cast<uint32_t>(As<float>(scalar, floats));
    case DType::kFloat64: return std::bit_cast<uint64_t>(As<double>(scalar, floats));
    default:
      // A run-time float in an integer dtype is a loop's counter, which may be negative.
      return IsRuntime(scalar) ? As<int64_t>(scalar, floats) : As<uint64_t>(scalar, floats);
  }
}

}  // namespace sw
