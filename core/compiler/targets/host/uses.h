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

// Finds the values and variables of a kernel that may differ between the work-items of a workgroup.
// Only those work-items count that will use them: the counter of a loop inside a divergent branch
// stays uniform, wherever it is declared.
//
// One flag for each instruction. An If, an Else and a loop have that of their condition. A Set has
// it if work-items that skip the Set may still need the old value.
std::vector<bool> FindVarying(const ir::Kernel& kernel);

}  // namespace sw::host
