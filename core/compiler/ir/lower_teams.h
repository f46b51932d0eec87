// Team reductions from local memory and shuffles.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Replaces each kTeamReduce with local loads and stores and two barriers. For each type reduced it
// adds local memory for one and a half values per work-item. Where so many work-items can shuffle
// values of 32 bits, only their combined values meet in local memory.
Kernel LowerTeams(const Kernel& kernel, uint32_t shuffle_width = 1);

}  // namespace sw::ir
