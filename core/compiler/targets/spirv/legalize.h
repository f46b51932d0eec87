// Closes the gaps between what the IR promises and what SPIR-V's instructions do.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::spirv {

// An equivalent kernel in which each arithmetic instruction is one of SPIR-V's: without kMin, kMax,
// integer kAbs, signed kRem, bool kNot, conversions from bool or from 64-bit integers to float32,
// and without integer divisions that could trap.
ir::Kernel Legalize(const ir::Kernel& kernel);

}  // namespace sw::spirv
