// The meaning of ir::Op::kPow, in simpler instructions.
#pragma once

#include "core/compiler/math/symbolic.h"

namespace sw::math::symbolic {

// For float and double.
template <typename T>
Number<T> Power(Number<T> x, Number<T> y);

ir::Value IntegerPower(ir::Value base, ir::Value exponent);

}  // namespace sw::math::symbolic
