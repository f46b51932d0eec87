// The one definition of how an element, or a scalar, becomes another dtype.
#pragma once

#include <span>

#include "core/compiler/graph.h"

namespace sw {

// Anything but zero is true. Integers wrap. A float saturates in an integer type, and a NaN is 0.
ir::Value Cast(ir::Value value, DType type);

// The value of a scalar, given a call's run-time floats.
double ToDouble(const Scalar& scalar, std::span<const double> floats = {});
// Its bits in a computable dtype. For an integer dtype the scalar is an integer that fits.
uint64_t ToBits(const Scalar& scalar, DType type, std::span<const double> floats = {});

}  // namespace sw
