// Legalisation for the GPU targets: rewrites the instructions that SPIR-V and OpenCL C lack, or
// define more weakly than the IR does.
//
//   min a b (floats)    =>    select (a < b | a != a) a b
//   div a b (uint32)    =>    div a (select (b == 0) 1 b)
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Returns an equivalent kernel whose arithmetic maps directly onto those languages. It has no kMin,
// kMax, integer kAbs, signed kRem or bool kNot, no conversion from bool or from a 64-bit integer to
// float32, and no integer division that could trap.
Kernel Legalize(const Kernel& kernel);

}  // namespace sw::ir
