// Computes the library's elementwise ops on single numbers. An op is built as for arrays of rank 0,
// and its nodes are then written out, so a kernel gets the op's own types, errors and bits.
#pragma once

#include <span>

#include "core/kernel/number.h"
#include "core/ops/op.h"

namespace sw::kernel {

// Null unless there is an elementwise op of that name that takes only numbers.
const Op* FindElementwise(std::string_view name);

// An operand that is no scalar counts as an array of its dtype.
Number ApplyOp(Context& context, const Op& op, std::span<const Number> operands);

// How the host computes the op on Python floats, or null.
using FloatFunction = double (*)(double, double);
FloatFunction FindFloatFunction(const Context& context, const Op& op);

}  // namespace sw::kernel
