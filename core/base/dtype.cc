#include "core/base/dtype.h"

#include <array>

#include "core/base/error.h"

namespace sw {
namespace {

struct NamedType {
  DType type;
  const char* name;
};

constexpr auto kTypes = std::to_array<NamedType>({
    {DType::kBool, "bool"},
    {DType::kInt8, "int8"},
    {DType::kInt16, "int16"},
    {DType::kInt32, "int32"},
    {DType::kInt64, "int64"},
    {DType::kUint8, "uint8"},
    {DType::kUint16, "uint16"},
    {DType::kUint32, "uint32"},
    {DType::kUint64, "uint64"},
    {DType::kFloat16, "float16"},
    {DType::kBfloat16, "bfloat16"},
    {DType::kFloat32, "float32"},
    {DType::kFloat64, "float64"},
    {DType::kComplex64, "complex64"},
    {DType::kComplex128, "complex128"},
    {DType::kFloat8E3m4, "float8_e3m4"},
    {DType::kFloat8E4m3, "float8_e4m3"},
    {DType::kFloat8E4m3b11fnuz, "float8_e4m3b11fnuz"},
    {DType::kFloat8E4m3fn, "float8_e4m3fn"},
    {DType::kFloat8E4m3fnuz, "float8_e4m3fnuz"},
    {DType::kFloat8E5m2, "float8_e5m2"},
    {DType::kFloat8E5m2fnuz, "float8_e5m2fnuz"},
    {DType::kFloat8E8m0fnu, "float8_e8m0fnu"},
});

}  // namespace

const char* Name(DType type) {
  for (const NamedType& entry : kTypes) {
    if (entry.type == type) return entry.name;
  }
  return "none";
}

DType ParseDType(std::string_view name) {
  for (const NamedType& entry : kTypes) {
    if (entry.name == name) return entry.type;
  }
  Fail(SW_WRONG_TYPE, "unknown dtype '", name, "'");
}

DType CheckedDType(sw_dtype value) {
#pragma GCC unroll 32
  for (const NamedType& entry : kTypes) {
    if (static_cast<sw_dtype>(entry.type) == value) return entry.type;
  }
  Fail(SW_WRONG_TYPE, "unknown dtype with type code ", SW_DTYPE_CODE(value), " and ",
       SW_DTYPE_BITS(value), " bits");
}

}  // namespace sw
