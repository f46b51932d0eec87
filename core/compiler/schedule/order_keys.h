// Lets a minimum or maximum of floats run on integers, on a device that flushes subnormals.
//
// There an exact comparison of floats takes three times the instructions (ir/keep_subnormals.h).
// A reduction instead turns each element into a signed key, compares the keys, and turns only the
// result back.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

class OrderKeys {
 public:
  // For a reduction over that term of the nest. Where keys would not pay, each value is its own.
  OrderKeys(const LoopNest& nest, int term, Reduction reduction, const Schedule& schedule);

  DType type() const { return is_used_ ? SignedOfBits(Bits(value_type_)) : value_type_; }
  // Every NaN has a key that beats those of all numbers, and the worst infinity has the type's
  // worst. If the reduction finds a position, all NaNs share a key, and so do both zeros.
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
