// Spells the IR's scalar arithmetic in PTX.
#pragma once

#include "core/compiler/targets/ptx/assembly.h"

namespace sw::ptx {

// For an op from kAdd to kBitcast, as left by LowerForGpu. Without `exact_division`, float32
// quotients and square roots are the estimates that math::Expand refines.
void EmitArithmetic(Assembly& out, ir::Id id, bool exact_division);

}  // namespace sw::ptx
