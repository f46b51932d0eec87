// The part of turning IR into SPIR-V that is the same for both flavours.
#pragma once

#include "core/compiler/targets/spirv/flavour.h"

namespace sw::spirv {

// Appends the kernel's instructions to a function whose first block, `entry_block`, is open, and
// ends the function. The kernel has been through ir::LowerTeams, math::Expand and Legalize.
void Translate(const ir::Kernel& kernel, Id entry_block, Module& module, Flavour& flavour);

}  // namespace sw::spirv
