// Removes from a kernel what cannot affect memory: variables that nothing reads, and the branches
// and loops that are then empty. Lowering makes many, since it cannot know what will be used.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::kernel {

void Prune(ir::Kernel& kernel);

}  // namespace sw::kernel
