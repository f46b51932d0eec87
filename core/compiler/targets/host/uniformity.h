// Finds the values and variables of a kernel that may differ between the work-items of a workgroup.
#pragma once

#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::host {

// One flag for each instruction. An If has that of its condition.
std::vector<bool> FindVarying(const ir::Kernel& kernel);

}  // namespace sw::host
