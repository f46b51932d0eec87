// Writes out the loops that ask for it, so that a work-item's private arrays can lie in registers.
//
//   loop (unrolled) over k < 2              v0 = variable, v1 = variable
//     local_store private0 k (f k)    =>    set v0 (f 0)
//   end_loop                                set v1 (f 1)
//
// A vendor's compiler may do the same, but gives up at sizes of its own choosing. Doing it this
// late keeps small the IR that each plan emits and hashes.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Unrolls the loops that have the hint kUnrolled, and folds the integer arithmetic on their
// counters. Each private array whose indexes are then all constants becomes variables.
Kernel Unroll(const Kernel& kernel);

}  // namespace sw::ir
