// Integer arithmetic and bounds checks that need no pass over the lanes, or fewer than they seem
// to.
#pragma once

#include "core/compiler/targets/host/value.h"

namespace sw::host {

// The result of a binary instruction whose operands have `type`, or nothing if it has no such form.
Value WriteIndexOp(Writer& writer, const ir::Instruction& instruction, DType type, const Value& a,
                   const Value& b);

}  // namespace sw::host
