// Translates legalised IR into the body of a SPIR-V function. What differs between Vulkan and Level
// Zero is left to a Flavour (flavour.h).
//
//   %5: float32 = add %3 %4    =>    %sum = OpFAdd %float %a %b
//   if %2                            OpSelectionMerge %end None
//                                    OpBranchConditional %condition %then %else
#pragma once

#include <array>

#include "core/compiler/targets/spirv/flavour.h"

namespace sw::spirv {

// Appends the kernel's instructions to a function whose first block, `entry_block`, is open, and
// ends the function. The kernel must have been through LowerForGpu.
void Translate(const ir::Kernel& kernel, Id entry_block, Module& module, Flavour& flavour);

// Chooses SPIR-V instructions for the IR's arithmetic, comparisons and conversions.
//
// Appends an instruction from kAdd onwards, as left by math::Expand and Legalize.
Id Arithmetic(Module& module, Flavour& flavour, ir::Op op, DType type,
              const std::array<Value, 3>& operands);

}  // namespace sw::spirv
