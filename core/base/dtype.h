// Element types. The values are those of the C interface.
#pragma once

#include <cstdint>
#include <string_view>

#include "stridewise/base.h"

namespace sw {

enum class DType : sw_dtype {
  kNone = 0,
  kBool = SW_BOOL,
  kInt8 = SW_INT8,
  kInt16 = SW_INT16,
  kInt32 = SW_INT32,
  kInt64 = SW_INT64,
  kUint8 = SW_UINT8,
  kUint16 = SW_UINT16,
  kUint32 = SW_UINT32,
  kUint64 = SW_UINT64,
  kFloat16 = SW_FLOAT16,
  kBfloat16 = SW_BFLOAT16,
  kFloat32 = SW_FLOAT32,
  kFloat64 = SW_FLOAT64,
  kComplex64 = SW_COMPLEX64,
  kComplex128 = SW_COMPLEX128,
  kFloat8E3m4 = SW_FLOAT8_E3M4,
  kFloat8E4m3 = SW_FLOAT8_E4M3,
  kFloat8E4m3b11fnuz = SW_FLOAT8_E4M3B11FNUZ,
  kFloat8E4m3fn = SW_FLOAT8_E4M3FN,
  kFloat8E4m3fnuz = SW_FLOAT8_E4M3FNUZ,
  kFloat8E5m2 = SW_FLOAT8_E5M2,
  kFloat8E5m2fnuz = SW_FLOAT8_E5M2FNUZ,
  kFloat8E8m0fnu = SW_FLOAT8_E8M0FNU,
};

constexpr sw_dtype Code(DType type) { return SW_DTYPE_CODE(static_cast<sw_dtype>(type)); }
constexpr int Bits(DType type) { return SW_DTYPE_BITS(static_cast<int>(type)); }
constexpr int ItemSize(DType type) { return Bits(type) / 8; }

constexpr bool IsSigned(DType type) { return type != DType::kNone && Code(type) == 0; }
constexpr bool IsUnsigned(DType type) { return Code(type) == Code(DType::kUint8); }
constexpr bool IsInteger(DType type) { return IsSigned(type) || IsUnsigned(type); }
constexpr bool IsFloat(DType type) {
  return Code(type) == Code(DType::kFloat32) || type == DType::kBfloat16;
}
// These only store numbers, so IsFloat and IsInexact leave them out.
constexpr bool IsFloat8(DType type) {
  return type >= DType::kFloat8E3m4 && type <= DType::kFloat8E8m0fnu;
}
constexpr bool IsComplex(DType type) { return Code(type) == Code(DType::kComplex64); }

constexpr bool IsInexact(DType type) { return IsFloat(type) || IsComplex(type); }

// The type of a complex number's real and imaginary parts; any other type is its own.
constexpr DType PartOf(DType type) {
  if (!IsComplex(type)) return type;
  return type == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}
// The narrowest complex type that holds a float type.
constexpr DType ComplexOf(DType type) {
  return PartOf(type) == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
}

// Whether targets compute with the type. The others are lowered to these.
constexpr bool IsComputable(DType type) {
  return type == DType::kBool || IsInteger(type) || (IsFloat(type) && Bits(type) >= 32);
}

constexpr DType SignedOfBits(int bits) { return static_cast<DType>(SW_DTYPE(0, bits)); }
constexpr DType UnsignedOfBits(int bits) { return static_cast<DType>(SW_DTYPE(1, bits)); }

// The range of an integer type.
constexpr uint64_t MaxOf(DType type) {
  return ~uint64_t{0} >> (64 - Bits(type) + (IsSigned(type) ? 1 : 0));
}
constexpr int64_t MinOf(DType type) {
  return IsSigned(type) ? -static_cast<int64_t>(MaxOf(type)) - 1 : 0;
}

struct Complex {
  double real;
  double imaginary;
  bool operator==(const Complex&) const = default;
};

const char* Name(DType type);
// Both fail on an unknown dtype.
DType ParseDType(std::string_view name);
DType CheckedDType(sw_dtype value);

}  // namespace sw
