// Functions of floats that involve no rounding error, written in IR primitives.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::math::exact {

ir::Value IsInf(ir::Value x);
ir::Value IsFinite(ir::Value x);
ir::Value SignBit(ir::Value x);
ir::Value CopySign(ir::Value magnitude, ir::Value sign);
// x, negated if the sign bit of `sign` is set.
ir::Value TimesSign(ir::Value x, ir::Value sign);

ir::Value Ceil(ir::Value x);
ir::Value Trunc(ir::Value x);
// Halves go to the even neighbour.
ir::Value Round(ir::Value x);

// A rounded result, and what rounding took from it.
struct Pair {
  ir::Value high;
  ir::Value low;
};

// Both hold as long as nothing overflows or underflows. The product needs no fused multiply-add,
// which some devices lack, but overflows a little early.
Pair Sum(ir::Value a, ir::Value b);
Pair Product(ir::Value a, ir::Value b);

// A constant that depends on whether `like` is a float32 or a float64.
inline ir::Value ByWidth(ir::Value like, double narrow, double wide) {
  return like.Like(like.type() == DType::kFloat32 ? narrow : wide);
}

}  // namespace sw::math::exact
