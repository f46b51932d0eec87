// Lowers arithmetic to passes of a block program. An op that has no primitive (primitives.h) is
// composed from several that do.
#pragma once

#include <array>

#include "core/compiler/targets/host/value.h"
#include "core/compiler/targets/host/writer.h"

namespace sw::host {

// Writes any op from kAdd to kSelect. `type` is that of the last operand, and all operands have the
// same width.
Place WriteOp(Writer& writer, ir::Op op, DType type, const std::array<Place, 3>& in);

// Neither type is bool.
Place WriteConversion(Writer& writer, const Place& in, DType from, DType to);

Place ResizeMask(Writer& writer, Place mask, int width);

// Reduces the active lanes, which must not be masked. The order is the same on every CPU.
Slot WriteReduction(Writer& writer, ir::Op op, DType type, Place in);

// Evaluates index arithmetic and bounds checks symbolically, so that they need no pass over the
// lanes. For example, `base + lane < n` becomes a count of lanes.
//
// Returns the result of a binary instruction whose operands have `type`, or an absent Value if no
// such shortcut applies.
Value WriteIndexOp(Writer& writer, const ir::Instruction& instruction, DType type, const Value& a,
                   const Value& b);

}  // namespace sw::host
