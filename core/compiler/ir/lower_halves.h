// Expands conversions between float32 and the bits of float16 or bfloat16 into bit manipulation,
// because a GPU's own conversions may flush subnormals or round differently. For bfloat16:
//
//   x = decode_half bits    =>    x = bitcast (shift_left (convert bits) 16)
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::ir {

// What a target's own conversions of float16 are good for.
enum class OwnFloat16 : uint8_t {
  kNothing,
  kNumbers,  // They round to nearest even and keep subnormals, but may give any NaN.
  kEverything,
};

// Replaces the kDecodeHalf and kEncodeHalf that the target cannot take.
Kernel LowerHalves(const Kernel& kernel, OwnFloat16 own = OwnFloat16::kNothing);

}  // namespace sw::ir
