// Lowers reductions across a team of work-items to local memory, barriers and subgroup shuffles.
//
//   sum = team_reduce add of 256 x    =>    local_store inputs id x
//                                           barrier
//                                           if id < 8
//                                             local_store partials id (sum of 32 inputs)
//                                           barrier
//                                           sum = sum of the 8 partials
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// A team of a variable size has at least this many work-items, and at most what the immediate says.
// Each doubling beyond the least takes its steps in a uniform branch.
inline constexpr uint32_t kLeastVariableTeam = 32;

// Replaces each kTeamReduce. The form above adds local memory for one and a half values per
// work-item, for each type reduced. If `shuffle_width` is above 1, 32-bit values are first reduced
// by shuffles among that many work-items, and only those results go through local memory.
Kernel LowerTeams(const Kernel& kernel, uint32_t shuffle_width = 1);

}  // namespace sw::ir
