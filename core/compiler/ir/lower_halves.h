// Expands conversions between float32 and the bits of float16 or bfloat16 into bit manipulation,
// because a GPU's own conversions may flush subnormals or round differently. For bfloat16:
//
//   x = decode_half bits    =>    x = bitcast (shift_left (convert bits) 16)
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Replaces each kDecodeHalf and kEncodeHalf, or only those of bfloat16.
Kernel LowerHalves(const Kernel& kernel, bool keeps_float16 = false);

}  // namespace sw::ir
