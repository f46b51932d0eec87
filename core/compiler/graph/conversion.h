// The one definition of how an element, or a scalar, becomes another dtype.
#pragma once

#include <span>

#include "core/compiler/graph/graph.h"

namespace sw {

// Kernels hold float16, bfloat16 and float8 as their bits, and compute on them in float32, so that
// they need nothing of a device.
constexpr bool IsHalf(DType type) { return IsFloat(type) && Bits(type) == 16; }
constexpr bool IsHeldAsBits(DType type) { return IsHalf(type) || IsFloat8(type); }
constexpr DType HeldAs(DType type) {
  return IsHeldAsBits(type) ? UnsignedOfBits(Bits(type)) : type;
}
constexpr DType ComputedAs(DType type) { return IsHeldAsBits(type) ? DType::kFloat32 : type; }

// The dtype in which elements of a dtype are combined, and in which scalars reach a kernel.
constexpr DType AccumulatorType(DType type) {
  if (Bits(type) >= 32 || IsHeldAsBits(type)) return ComputedAs(type);
  return IsSigned(type) ? DType::kInt32 : DType::kUint32;
}

// Converts an element from HeldAs(type) to ComputedAs(type).
ir::Value Widen(ir::Value held, DType type);

// Converts a computed value to an element of `type`, represented as HeldAs(type). To bool, any
// nonzero value is true. Integers wrap. From a float to an integer, the value saturates and a NaN
// becomes 0.
ir::Value Cast(ir::Value value, DType type);
// Converts an element between dtypes, from HeldAs(from) to HeldAs(to).
ir::Value Recast(ir::Value held, DType from, DType to);

// The value of a scalar, or its real part, given a call's run-time floats.
double ToDouble(const Scalar& scalar, std::span<const double> floats = {});
Complex ToComplex(const Scalar& scalar, std::span<const double> floats);
Scalar ImaginaryPart(const Scalar& scalar);
// The scalar's bits in ComputedAs(type), rounded so that a later Cast to `type` gives the nearest
// element. For an integer dtype, the scalar must be an integer that fits.
uint64_t ToBits(const Scalar& scalar, DType type, std::span<const double> floats = {});

}  // namespace sw
