// Less common functions, written in IR primitives. Chains of ops would lose accuracy for these.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::math {

// The cube root, which is exact where it can be.
ir::Value Cbrt(ir::Value x);

// x * 2^exponent, rounded once. The exponent is a whole number in a float32.
ir::Value Ldexp(ir::Value x, ir::Value exponent);

// The modified Bessel function of the first kind and of order 0, within 16 ULP.
ir::Value BesselI0(ir::Value x);

// The greatest common divisor of two integers' magnitudes.
ir::Value Gcd(ir::Value a, ir::Value b);

}  // namespace sw::math
