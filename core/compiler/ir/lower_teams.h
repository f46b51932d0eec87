// Team reductions for targets whose work-items can only meet in local memory.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Replaces each kTeamReduce with local loads and stores and two barriers. For each type reduced it
// adds local memory for one and a half values per work-item.
Kernel LowerTeams(const Kernel& kernel);

}  // namespace sw::ir
