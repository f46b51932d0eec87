// Lets accesses whose indexes differ by constants share an address.
//
// A GPU adds a constant to an address for free. But its compiler cannot take one out of a 32-bit
// index, which for all it knows might wrap, and so spends instructions and a register on each.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Adds the small constants in a binding's 32-bit indexes last, in 64 bits.
Kernel SplitOffsets(const Kernel& kernel);

}  // namespace sw::ir
