// Correctly rounded division and square root, and the exact remainder, for float and double, built
// on a device's approximate instructions.
#pragma once

#include "core/compiler/math/symbolic.h"

namespace sw::math::symbolic {

template <typename T>
Number<T> Divide(Number<T> a, Number<T> b);

// The mask does not exist if the attempt cannot fail.
template <typename T>
Attempt<Number<T>> TryDivide(Number<T> a, Number<T> b);

template <typename T>
Number<T> SquareRoot(Number<T> x);

template <typename T>
Attempt<Number<T>> TrySquareRoot(Number<T> x);

// C's fmod.
template <typename T>
Number<T> Remainder(Number<T> a, Number<T> b);

}  // namespace sw::math::symbolic
