// Keeps a device that flushes subnormal floats to zero from doing so outside arithmetic.
//
// Comparisons, minima and maxima, sign changes, floors and conversions between floats are rewritten
// to work on the bits of their operands. For a float32 x:
//
//   x == 0    becomes    bits(x) << 1 == 0
//
// An operand that comes from an addition or a multiplication has been flushed already, so an
// instruction on such values alone stays as it is, and costs no more.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// The types whose subnormals the device may flush.
struct Flushing {
  bool float32 = false;
  bool float64 = false;
};

// Run this after LowerTeams and LowerAtomics, which add comparisons of their own.
Kernel KeepSubnormals(Kernel kernel, Flushing flushing);

}  // namespace sw::ir
