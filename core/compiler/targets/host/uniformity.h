// Divergence analysis: finds the values and variables that may differ between the work-items of a
// workgroup. Both tiers keep the others as scalars.
//
//   %0 = group_id 0          uniform
//   %1 = local_id 0          varying
//   %2 = load binding0 %0    uniform, so one scalar load
//   %3 = add %2 %1           varying
#pragma once

#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::host {

// Only the work-items that will use a value count, so the counter of a loop inside a divergent
// branch stays uniform, wherever it is declared.
//
// Returns one flag for each instruction. An If, an Else and a loop have the flag of their
// condition. A Set is varying, and so must be predicated, if work-items that skip it may still need
// the old value. The instructions in `forced` count as varying whatever their operands.
std::vector<bool> FindVarying(const ir::Kernel& kernel, std::vector<ir::Id> forced = {});

}  // namespace sw::host
