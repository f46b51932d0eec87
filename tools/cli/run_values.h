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

struct ValueLoader {
  void Append(sw_list* list, const Value& value) const;

  sw_device* device;
  std::optional<uint64_t> max_expanded_bytes;
  Progress& progress;
};

}  // namespace sw::cli
