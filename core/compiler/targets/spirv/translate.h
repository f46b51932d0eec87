// The part of turning IR into SPIR-V that is the same for both flavours.
#pragma once

#include <array>

#include "core/compiler/targets/spirv/flavour.h"

namespace sw::spirv {

// Appends the kernel's instructions to a function whose first block, `entry_block`, is open, and
// ends the function. The kernel has been through ir::LowerTeams, math::Expand and Legalize.
void Translate(const ir::Kernel& kernel, Id entry_block, Module& module, Flavour& flavour);

// Chooses SPIR-V instructions for the IR's arithmetic, comparisons and conversions.
//
// Appends an instruction from kAdd onwards, as left by math::Expand and Legalize.
Id Arithmetic(Module& module, Flavour& flavour, ir::Op op, DType type,
              const std::array<Value, 3>& operands);

}  // namespace sw::spirv
