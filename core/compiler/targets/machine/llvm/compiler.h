// The core's way to its companion library, stridewise-llvm, which alone links LLVM. The two are
// built together, so this is no part of the ABI.
#pragma once

#include <string>
#include <string_view>

namespace sw::machine {

// The attribute of a function that runs work-items one at a time in some of its regions.
inline constexpr std::string_view kHasScalarCode = "has-scalar-code";

struct Compiler {
  const char* version;  // of Stridewise

  // Turns a module of LLVM assembly, which defines one function and refers to no symbol, into an
  // image: code and constants that run at any page boundary, with the function first. On failure it
  // returns false, and `out` says why. Only one thread may be in it at a time.
  bool (*compile)(std::string_view assembly, std::string& out);
};

}  // namespace sw::machine
