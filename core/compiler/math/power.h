// The meaning of ir::Op::kPow on integers, in simpler instructions.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::math::symbolic {

// Whether an exponent is the constant 2.
bool IsTwo(ir::Value x);

ir::Value IntegerPower(ir::Value base, ir::Value exponent);

}  // namespace sw::math::symbolic
