// Expands conversions between float32 and the bits of float16 or bfloat16 into bit manipulation,
// because a GPU's own conversions may flush subnormals or round differently. For bfloat16:
//
//   x = decode_half bits    =>    x = bitcast (shift_left (convert bits) 16)
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Replaces each kDecodeHalf and kEncodeHalf.
Kernel LowerHalves(const Kernel& kernel);

}  // namespace sw::ir
