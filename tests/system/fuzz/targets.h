// What the fuzzers feed: the calls that take a layout or a text from outside.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace stridewise::fuzz {

struct Target {
  const char* name;
  // Whether the library took the input. Throws if it did anything wrong.
  bool (*run)(std::string_view input);
  // Inputs that it takes.
  std::vector<std::string> (*seeds)();
};

Target DlpackTarget();
Target ViewTarget();
Target KernelTarget();
Target FileTarget();
Target ProgramTarget();

inline std::array<Target, 5> AllTargets() {
  return {DlpackTarget(), ViewTarget(), KernelTarget(), FileTarget(), ProgramTarget()};
}

inline void Require(bool condition, const char* what) {
  if (!condition) throw std::logic_error(std::string("expected that ") + what);
}

}  // namespace stridewise::fuzz
