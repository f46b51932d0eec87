// The arguments of `stridewise run`: literals, arrays in files, new arrays, and lists of those.
#pragma once

#include <optional>

#include "calls.h"
#include "output.h"

namespace sw::cli {

std::string Lower(std::string text);
bool IsArrayFileName(const std::string& path);

// Parsed, but with no file read yet: a mistake in a later argument should not wait for that.
struct Value {
  enum class Form : uint8_t { kLiteral, kFile, kZeros, kList };

  // Throws UsageError.
  static Value Parse(const std::string& text);

  bool IsNone() const { return form == Form::kLiteral && Lower(text) == "none"; }

  Form form = Form::kLiteral;
  std::string text;          // the literal, the path, or the dtype
  std::string member;        // the array's name within the file
  std::vector<Value> items;  // of the list or the shape
};

inline bool IsVariadic(const sw_parameter_info& parameter) {
  return (parameter.flags & SW_PARAMETER_FLAG_VARIADIC) != 0;
}

inline bool IsKeywordOnly(const sw_parameter_info& parameter) {
  return (parameter.flags & SW_PARAMETER_FLAG_KEYWORD_ONLY) != 0;
}

// Empty unless the argument is NAME=VALUE.
std::string KeywordOf(const std::string& argument);
// A value for each parameter, or none where it takes its default. Throws a UsageError that starts
// with the signature.
std::vector<std::optional<Value>> Bind(const std::string& signature,
                                       const std::vector<sw_parameter_info>& parameters,
                                       const std::vector<std::string>& arguments);

struct ValueLoader {
  void Append(sw_list* list, const Value& value) const;

  sw_device* device;
  std::optional<uint64_t> max_expanded_bytes;
  Progress& progress;
};

}  // namespace sw::cli
