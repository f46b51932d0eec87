// The checks of an executable's source that our plugins share.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/status.h"

namespace sw::plugin {

inline bool HasFormat(const sw_executable_source& source, std::string_view format) {
  return source.format == format;
}

inline void CheckFormat(const sw_executable_source& source, const char* format) {
  if (!HasFormat(source, format)) {
    throw Error(SW_UNSUPPORTED, std::string("cannot run code in the format '") + source.format +
                                    "', only in '" + format + "'");
  }
}

// Only of a source in a native format, whose struct is new enough.
inline std::span<const sw_native_argument> ArgumentsOf(const sw_executable_source& source) {
  return {source.arguments, source.argument_count};
}

// As the key spirv_version gives it.
constexpr int64_t SpirvVersion(int64_t major, int64_t minor) {
  return (major << 16) | (minor << 8);
}

// A copy, because drivers need SPIR-V aligned.
inline std::vector<uint32_t> SpirvWords(const sw_executable_source& source) {
  if (source.code_size % sizeof(uint32_t) != 0) {
    throw Error(SW_INVALID_ARGUMENT, "SPIR-V code of " + std::to_string(source.code_size) +
                                         " bytes is not a whole number of words");
  }
  std::vector<uint32_t> words(source.code_size / sizeof(uint32_t));
  std::memcpy(words.data(), source.code, source.code_size);
  return words;
}

// Empty if there is none, or if the caller's struct is too old to have one.
inline std::string_view SavedBinary(const sw_executable_source& source) {
  constexpr size_t kEnd = offsetof(sw_executable_source, binary_size) + sizeof source.binary_size;
  if (source.struct_size < kEnd || source.binary == nullptr) return {};
  return {static_cast<const char*>(source.binary), source.binary_size};
}

}  // namespace sw::plugin
