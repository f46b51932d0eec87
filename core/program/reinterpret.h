// The primitive behind NumPy's `x.view(dtype)`. If the dtypes differ in size, so does the last
// axis, which must then be contiguous:
//
//   float32[2:8, 4:1]  ->  uint8[2:32, 16:1]  or  float64[2:4, 2:1]
#pragma once

#include "core/ops/op.h"

namespace sw::program {

Tensor ReinterpretedView(const OpCall& call);

}  // namespace sw::program
