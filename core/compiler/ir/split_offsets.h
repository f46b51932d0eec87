// Moves the constant terms of an index outwards, so that accesses whose indexes differ by constants
// can share a base address. It resembles LLVM's SeparateConstOffsetFromGEP.
//
//   load binding0 ((i + 256) + j)    =>    load binding0 (int64(i + j) + 256)
//
// A GPU adds a constant to an address for free. But its compiler cannot take one out of a 32-bit
// index, which for all it knows might wrap, and so spends instructions and a register on each
// access.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Rewrites the int32 indexes of kLoad and kStore. It looks only through adds that have kNoWrap.
Kernel SplitOffsets(const Kernel& kernel);

}  // namespace sw::ir
