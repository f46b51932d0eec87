// Writes the IR's arithmetic, on scalars and on vectors.
#pragma once

#include "core/compiler/targets/machine/context.h"

namespace sw::machine {

// Any op from kAdd on. Scalar operands stand for all lanes, and the result is a scalar if all are.
Ssa Compute(Context& context, const ir::Instruction& instruction, std::array<Ssa, 3> in);

// kAdd, kMul, kMin or kMax, on operands of one type.
Ssa Combine(Assembly& a, ir::Op op, const Ssa& x, const Ssa& y);

// As kConvert.
Ssa Convert(Assembly& a, const Ssa& x, DType to);

// kDiv or kRem on integers. The divisor may be a scalar, which is faster.
Ssa DivideIntegers(Context& context, ir::Op op, const Ssa& dividend, const Ssa& divisor);

}  // namespace sw::machine
