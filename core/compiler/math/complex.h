// Functions of complex values, in real IR instructions and without branches.
//
// Branch cuts, signed zeros, infinities and NaNs are those of the Array API standard, which follows
// Annex G of C. No intermediate value overflows or underflows where the result's modulus does not.
// Errors are a few ULP of that modulus; Pow's grow with the size of y * Log(x). A much smaller
// part is as accurate in its own right, except in quotients, powers and the real parts of Expm1 and
// the logarithms, where terms can cancel.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::math::complex {

// Dividing by a number on the real axis divides each part, and so is correctly rounded.
ir::Value Divide(ir::Value x, ir::Value y);
ir::Value Reciprocal(ir::Value z);
ir::Value Conjugate(ir::Value z);
ir::Value Modulus(ir::Value z);
ir::Value Sign(ir::Value z);
ir::Value Round(ir::Value z);
ir::Value Sqrt(ir::Value z);

ir::Value Exp(ir::Value z);
ir::Value Expm1(ir::Value z);
ir::Value Sinh(ir::Value z);
ir::Value Cosh(ir::Value z);
ir::Value Tanh(ir::Value z);
ir::Value Sin(ir::Value z);
ir::Value Cos(ir::Value z);
ir::Value Tan(ir::Value z);
ir::Value Pow(ir::Value x, ir::Value y);

ir::Value Log(ir::Value z);
ir::Value Log1p(ir::Value z);
ir::Value Log2(ir::Value z);
ir::Value Log10(ir::Value z);
ir::Value Asinh(ir::Value z);
ir::Value Acosh(ir::Value z);
ir::Value Atanh(ir::Value z);
ir::Value Asin(ir::Value z);
ir::Value Acos(ir::Value z);
ir::Value Atan(ir::Value z);

// Exact quarter turns, which keep infinities and signed zeros as a product would not.
inline ir::Value TimesI(ir::Value z) { return {-z.imaginary(), z.real()}; }
inline ir::Value OverI(ir::Value z) { return {z.imaginary(), -z.real()}; }
// Each part times a real number.
inline ir::Value Scale(ir::Value z, ir::Value factor) {
  return {z.real() * factor, z.imaginary() * factor};
}
// The larger magnitude of the two parts; a NaN if either is one.
inline ir::Value LargerPart(ir::Value z) { return Max(Abs(z.real()), Abs(z.imaginary())); }

}  // namespace sw::math::complex
