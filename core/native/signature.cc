// The signatures that users give for native kernels whose code does not say what it takes.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/native/native_kernel.h"

namespace sw::native {
namespace {

// "[const] TYPE[*] [NAME]"
Parameter ParseParameter(std::string_view text) {
  std::vector<std::string> words = absl::StrSplit(absl::StrReplaceAll(text, {{"*", " * "}}),
                                                  absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  std::ranges::reverse(words);
  const auto take = [&](std::string_view word) {
    const bool is_next = !words.empty() && words.back() == word;
    if (is_next) words.pop_back();
    return is_next;
  };
  const bool is_const = take("const");
  if (words.empty()) Fail(SW_INVALID_ARGUMENT, "it has no type");
  const DType dtype = words.back() == "void" ? DType::kNone : ParseDType(words.back());
  words.pop_back();
  const bool is_pointer = take("*");
  if (words.size() > 1 || take("*") || take("const")) {
    Fail(SW_INVALID_ARGUMENT, "it is not of the form 'const float32* name'");
  }
  if (!is_pointer && !IsComputable(dtype)) {
    Fail(SW_INVALID_ARGUMENT, "a number must be bool, an integer, float32 or float64");
  }
  return {.name = words.empty() ? "" : words.back(),
          .kind = is_pointer ? SW_ARGUMENT_BUFFER : SW_ARGUMENT_VALUE,
          .type = {dtype},
          .access = is_const ? SW_ACCESS_READ : SW_ACCESS_READ | SW_ACCESS_WRITE};
}

}  // namespace

Program ParseSignature(std::string_view signature) {
  Program program;
  for (const std::string_view text : absl::StrSplit(signature, ',')) {
    if (program.parameters.size() == kMostParameters) {
      Fail(SW_UNSUPPORTED, "a signature has at most ", kMostParameters, " parameters");
    }
    try {
      program.Append(ParseParameter(text));
    } catch (const Error& error) {
      Fail(SW_INVALID_ARGUMENT, "parameter ", program.parameters.size(), " of the signature, '",
           absl::StripAsciiWhitespace(text), "': ", error.what());
    }
  }
  return program;
}

}  // namespace sw::native
