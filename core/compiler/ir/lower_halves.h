// Conversions between float32 and the bits of float16 or bfloat16, in integer arithmetic. A GPU's
// own may flush subnormals, or round in another way.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Replaces each kDecodeHalf and kEncodeHalf.
Kernel LowerHalves(const Kernel& kernel);

}  // namespace sw::ir
