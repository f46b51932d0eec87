// A program that is still being recorded.
#pragma once

#include <variant>
#include <vector>

#include "core/program/program.h"
#include "core/program/spec.h"

namespace sw {

struct Draft {
  // Nothing for a number, or else the array or its spec.
  using Source = std::variant<std::monostate, Ref<View>, program::Spec>;

  struct OpenRegion {
    program::Region region;
    // What its parameters are in the first step, and so while it is recorded.
    program::ValueIds arguments;
  };

  // Where the next instruction goes.
  std::vector<program::Instruction>& instructions() {
    return open.empty() ? program.instructions : open.back().region.instructions;
  }

  program::Program program;
  std::vector<OpenRegion> open;  // the innermost comes last
  std::vector<std::string> size_names;
  std::vector<Source> sources;  // for each of the program's parameters
};

}  // namespace sw
