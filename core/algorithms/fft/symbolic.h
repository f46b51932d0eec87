// The butterflies on the IR's values.
#pragma once

#include <array>
#include <numbers>
#include <vector>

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

// The forward transform of a few points, as straight-line code.
std::vector<Point> Butterfly(std::vector<Point> x);

// Multiplies point j by the clockwise root of unity j * turn of the period, where that product is
// less than the period.
void Twiddle(std::vector<Point>& x, ir::Value turn, int64_t period);

}  // namespace sw::fft::symbolic
