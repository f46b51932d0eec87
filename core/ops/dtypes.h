// Facts about dtypes and numbers that only ops need.
#pragma once

#include <optional>

#include "absl/numeric/int128.h"
#include "core/compiler/graph/graph.h"

namespace sw {

// Of a real float dtype, without the implicit bit.
constexpr int FractionBits(DType dtype) {
  if (Bits(dtype) == 16) return dtype == DType::kFloat16 ? 10 : 7;
  return dtype == DType::kFloat32 ? 23 : 52;
}

// Nothing unless the scalar is a bool or an integer.
inline std::optional<absl::int128> ExactInteger(const Scalar& scalar) {
  if (const auto* value = std::get_if<bool>(&scalar)) return *value ? 1 : 0;
  if (const auto* value = std::get_if<int64_t>(&scalar)) return *value;
  if (const auto* value = std::get_if<uint64_t>(&scalar)) return *value;
  return std::nullopt;
}

inline bool InRangeOf(DType integer_type, absl::int128 value) {
  return value >= MinOf(integer_type) && value <= MaxOf(integer_type);
}

// An input of an integer dtype, with as many of the value's low bits as that has.
inline Input Wrapped(absl::int128 value, DType dtype) { return {absl::Int128Low64(value), dtype}; }

}  // namespace sw
