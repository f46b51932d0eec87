// Accesses and arithmetic on single elements that are defined for all operands.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace sw::host {

template <typename T>
T Read(const std::byte* data, int64_t index = 0) {
  T value;
  std::memcpy(&value, data + (index * int64_t{sizeof(T)}), sizeof(T));
  return value;
}

template <typename T>
void Write(std::byte* data, int64_t index, T value) {
  std::memcpy(data + (index * int64_t{sizeof(T)}), &value, sizeof(T));
}

// Unsigned 64-bit arithmetic wraps, where signed or promoted arithmetic could overflow.
template <typename T>
uint64_t Wide(T value) {
  return static_cast<uint64_t>(value);
}

template <typename T>
bool IsMinusOne(T value) {
  return std::is_signed_v<T> && value == static_cast<T>(-1);
}

template <typename T>
T Divide(T a, T b) {
  if (b == 0) return 0;
  return IsMinusOne(b) ? static_cast<T>(0 - Wide(a)) : static_cast<T>(a / b);
}

template <typename T>
T Remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || IsMinusOne(b) ? T{0} : static_cast<T>(a % b);
  }
}

}  // namespace sw::host
