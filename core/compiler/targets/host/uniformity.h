// Finds the values and variables of a kernel that may differ between the work-items of a workgroup.
// Only those work-items count that will use them: the counter of a loop inside a divergent branch
// stays uniform, wherever it is declared.
#pragma once

#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::host {

// One flag for each instruction. An If, an Else and a loop have that of their condition. A Set has
// it if work-items that skip the Set may still need the old value.
std::vector<bool> FindVarying(const ir::Kernel& kernel);

}  // namespace sw::host
