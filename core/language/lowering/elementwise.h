// Applies the library's elementwise ops to single numbers. An op is built as a graph for arrays of
// rank 0, whose nodes are then emitted as IR, so a user kernel gets the op's own types, errors and
// bits.
#pragma once

#include <span>

#include "core/language/lowering/number.h"

namespace sw::language {

// An operand that is no scalar counts as an array of its dtype.
Number ApplyOp(Context& context, const ElementwiseOp& op, std::span<const Number> operands);

// How the host computes the op on Python floats, or null.
using FloatFunction = double (*)(double, double);
FloatFunction FindFloatFunction(const Context& context, const ElementwiseOp& op);

}  // namespace sw::language
