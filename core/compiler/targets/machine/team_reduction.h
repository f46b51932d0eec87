// Combines the values of a workgroup's lanes, in the order of host::FindReduction.
#pragma once

#include "core/compiler/targets/machine/context.h"

namespace sw::machine {

// Returns the result of a kTeamReduce, whose operand the first `count` lanes have left in its home.
Ssa WriteTeamReduction(Context& context, ir::Id id, const Linear& count);

}  // namespace sw::machine
