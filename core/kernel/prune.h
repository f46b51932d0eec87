// Removes from a dispatch what cannot affect memory: variables that nothing reads, the branches and
// loops that are then empty, and unused constants. Lowering makes many of each, since it cannot
// know what will be used.
#pragma once

#include "core/compiler/dispatch.h"

namespace sw::kernel {

void Prune(Dispatch& dispatch);

}  // namespace sw::kernel
