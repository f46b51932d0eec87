// Lowers complex values to pairs of real ones as they are built, so that no target sees them. A
// load of the complex64 element i becomes two loads of float32:
//
//   z = load binding0 i    =>    re = load binding0 (2 * i)
//                                im = load binding0 (2 * i + 1)
//
// They can be loaded, stored, kept in variables and local arrays, selected, converted, compared for
// equality, negated, added, subtracted, multiplied (kFma too) and summed over a team. An index into
// memory counts complex elements, so twice the index must fit its type. Everything else is a
// function in math/complex.h.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::ir {

// What Builder::Emit does when the result or an operand is complex.
Value EmitComplex(Builder& builder, Op op, DType type, const std::array<Value, 3>& in,
                  uint64_t imm);

}  // namespace sw::ir
