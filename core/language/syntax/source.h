// Locations in a user kernel's source text, and the limits on that text.
#pragma once

#include <string>
#include <vector>

#include "core/base/error.h"

namespace sw::language {

inline constexpr size_t kMostSourceBytes = size_t{1} << 18;
inline constexpr int kMostNesting = 100;  // of blocks and expressions within one function
inline constexpr int kMostNames = 1000;   // within one function

struct Location {
  int file = 0;
  int line = 1;
  int column = 1;  // counts characters
};

// The names that #line directives have given. The first is empty, and stands for the text itself.
struct Files {
  std::string Describe(Location at) const {
    return absl::StrCat(names[at.file], names[at.file].empty() ? "" : ", ", "line ", at.line,
                        ", column ", at.column);
  }

  template <typename... Parts>
  [[noreturn]] void Refuse(Location at, const Parts&... cause) const {
    Fail(SW_INVALID_ARGUMENT, Describe(at), ": ", cause...);
  }

  std::vector<std::string> names = {""};
};

}  // namespace sw::language
