// The butterflies on the IR's values.
#pragma once

#include <array>
#include <numbers>

#include "core/compiler/ir/builder.h"

namespace sw::fft::symbolic {

inline ir::Value MulAdd(ir::Value a, ir::Value b, ir::Value c) { return Fma(a, b, c); }
inline ir::Value NegMulAdd(ir::Value a, ir::Value b, ir::Value c) { return Fma(-a, b, c); }
inline ir::Value Splat(ir::Value like, double number) { return like.Like(number); }

#define SW_BUTTERFLY inline
#include "core/algorithms/fft/butterflies.inc"
#undef SW_BUTTERFLY

using Point = Pair<ir::Value>;

inline Point PointOf(ir::Value z) { return {z.real(), z.imaginary()}; }
inline Point Conjugate(Point z) { return {z.re, -z.im}; }

}  // namespace sw::fft::symbolic
