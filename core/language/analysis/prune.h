// Removes from a dispatch what cannot affect memory: variables that nothing reads, the branches and
// loops that are then empty, and unused constants. Lowering makes many of each, since it cannot
// know what will be used.
#pragma once

#include "core/compiler/codegen/dispatch.h"

namespace sw::language {

void Prune(Dispatch& dispatch);

}  // namespace sw::language
