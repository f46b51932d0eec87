// The element functions that are too long for a row of the table in elementwise.cc.
#pragma once

#include "core/ops/elementwise_row.h"

namespace sw::elementwise {

// The element function that calls a function of one or two values.
template <auto kFunction>
ir::Value Of(const Elements& x) {
  if constexpr (std::is_invocable_v<decltype(kFunction), ir::Value>) {
    return kFunction(x[0]);
  } else {
    return kFunction(x[0], x[1]);
  }
}

// The same, but bools and integers stay as they are.
template <auto kFunction>
ir::Value OfFloat(const Elements& x) {
  return IsFloat(x[0].type()) ? kFunction(x[0]) : x[0];
}

inline bool IsBool(ir::Value x) { return x.type() == DType::kBool; }
inline ir::Value Maximum(ir::Value a, ir::Value b) { return IsBool(a) ? a | b : Max(a, b); }
inline ir::Value Minimum(ir::Value a, ir::Value b) { return IsBool(a) ? a & b : Min(a, b); }

// These take every dtype, complex ones too.
ir::Value IsInf(ir::Value x);
ir::Value IsFinite(ir::Value x);
ir::Value Reciprocal(ir::Value x);  // but not bool
// Also compares bools, and an int64 with a uint64, exactly.
ir::Value CompareValues(ir::Op op, ir::Value a, ir::Value b);

ir::Value Sign(ir::Value x);
ir::Value SignBit(ir::Value x);
// A count that is negative or past the width shifts every bit out.
ir::Value Shift(ir::Op op, ir::Value a, ir::Value count);

// Rounds towards minus infinity. An integer divided by 0 gives zeros, and the lowest by -1 wraps.
ir::Value FloorDivide(ir::Value a, ir::Value b);
ir::Value Remainder(ir::Value a, ir::Value b);
// As Python's operators on floats.
double FloatFloorDivide(double a, double b);
double FloatRemainder(double a, double b);

ir::Value NextAfter(ir::Value from, ir::Value towards);
// Half types step through their own values rather than float32's.
std::optional<Variant> NextAfterVariant(DType type, const Operand& towards);
// A power is costly, and squares, roots and reciprocals are common.
std::optional<Variant> PowerVariant(DType type, const Operand& exponent);

}  // namespace sw::elementwise
