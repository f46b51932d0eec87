// Lets a minimum or maximum of floats run on integers.
//
// On a device that flushes subnormals, an exact comparison of floats takes three times the
// instructions (ir/keep_subnormals.h). On the CPU, minding NaNs lengthens the chain of dependent
// instructions, which is what a narrow team waits for. A reduction instead encodes each element as
// a signed integer key of the same order, and decodes only the result:
//
//   max(x0, x1, ...)    =>    Decode(max(Encode(x0), Encode(x1), ...))
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// Puts the bits of negative floats in ascending order, with -0 at -1. It is its own inverse.
ir::Value FlipNegatives(ir::Value bits);

class OrderKeys {
 public:
  // For a reduction of `term`. Where keys would not pay, Encode and Decode are the identity.
  OrderKeys(const LoopNest& nest, int term, Reduction reduction, const Schedule& schedule);

  DType type() const { return is_used_ ? SignedOfBits(Bits(value_type_)) : value_type_; }
  // The key of any NaN beats those of all numbers, so NaNs propagate. The float identity (-inf for
  // a maximum) maps to the integer identity. For argmin and argmax, all NaNs share one key and both
  // zeros another, so that the first of them wins.
  ir::Value Encode(ir::Value value) const;
  ir::Value Decode(ir::Value key) const;

 private:
  int64_t FractionMask() const;
  int64_t Bias() const;

  Reduction reduction_;
  DType value_type_;
  bool is_used_;
};

}  // namespace sw
