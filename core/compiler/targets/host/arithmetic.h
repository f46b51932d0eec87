// Writes the passes for arithmetic on lanes, composing what has no primitive of its own.
#pragma once

#include <array>

#include "core/compiler/targets/host/value.h"
#include "core/compiler/targets/host/writer.h"

namespace sw::host {

// Any op from kAdd to kSelect. `type` is that of the last operand, and all have one width.
Place WriteOp(Writer& writer, ir::Op op, DType type, const std::array<Place, 3>& in);

// Integer kDiv or kRem by 2 to the power of `shift`.
Place WriteDivisionByShift(Writer& writer, ir::Op op, DType type, const Place& in, int shift);

// Neither type is bool.
Place WriteConversion(Writer& writer, const Place& in, DType from, DType to);

Place ResizeMask(Writer& writer, Place mask, int width);

// Combines the active lanes, which have no mask. The order is the same on every CPU.
Slot WriteReduction(Writer& writer, ir::Op op, DType type, Place in);

// Integer arithmetic and bounds checks that need no pass over the lanes, or fewer than they seem
// to.
//
// The result of a binary instruction whose operands have `type`, or nothing if it has no such form.
Value WriteIndexOp(Writer& writer, const ir::Instruction& instruction, DType type, const Value& a,
                   const Value& b);

}  // namespace sw::host
