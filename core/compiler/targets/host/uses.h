// What the host target wants to know of an instruction, from those around it.
#pragma once

#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::host {

struct Use {
  bool is_read = false;
  // For a variable.
  bool is_set = false;
  bool only_shifts = true;  // each Set adds the same to all lanes that will read it
  // For a load from a binding that is never written, within two loops: a guess that the outer one
  // makes it read the same elements again and again.
  bool repeats = false;
};

// One for each instruction. `varying` is from FindVarying.
std::vector<Use> FindUses(const ir::Kernel& kernel, const std::vector<bool>& varying);

}  // namespace sw::host
