// Cuts kernel source into tokens, by Python's rules for lines, indentation and literals.
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "core/base/dtype.h"
#include "core/language/syntax/source.h"

namespace sw::language {

struct Token {
  enum class Kind : uint8_t { kName, kNumber, kString, kSymbol, kNewline, kIndent, kDedent, kEnd };

  Kind kind;
  Location at;
  std::string_view text;  // within the source; only for names and symbols
  std::variant<uint64_t, double, Complex> number;
};

// The last token is kEnd, and every logical line ends with kNewline.
std::vector<Token> Tokenize(std::string_view source, Files& files);

}  // namespace sw::language
