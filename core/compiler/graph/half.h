// Conversions between float32 and the bits of float16 or bfloat16.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw {

// From uint16 bits to float32, exactly.
ir::Value DecodeHalf(ir::Value bits, DType half);
// From any type to uint16 bits, rounding to nearest even.
ir::Value EncodeHalf(ir::Value value, DType half);

// The bits of the float32 next to `number` whose last bit is set, unless it is exact. Rounding that
// to a half type gives what rounding the number itself would.
uint32_t RoundToOdd(double number);
// The same in a kernel, for a float64. Any other type gives the bits of the nearest float32.
ir::Value Float32BitsToOdd(ir::Value value);

}  // namespace sw
