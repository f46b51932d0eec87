// log(e^a + e^b) without overflow, and accurate where the sum is close to 1.
//
// The error is within 4 ULP, or else below 2^-42 (float32) or 2^-100 (float64) times the magnitude
// of the larger operand. The second bound is the looser only for results that have cancelled to
// within a few ULP of that operand; no fixed precision would do for all of those.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::math {

ir::Value LogAddExp(ir::Value a, ir::Value b);

}  // namespace sw::math
