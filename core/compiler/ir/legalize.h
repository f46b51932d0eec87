// Closes the gaps between what the IR promises and what SPIR-V and OpenCL C do.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// An equivalent kernel in which each arithmetic instruction is one of theirs: without kMin, kMax,
// integer kAbs, signed kRem, bool kNot, conversions from bool or from 64-bit integers to float32,
// and without integer divisions that could trap.
Kernel Legalize(const Kernel& kernel);

}  // namespace sw::ir
