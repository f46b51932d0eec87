// Conversions between float32 and the bits of float16 or bfloat16.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw {

// From uint16 bits to float32, exactly.
ir::Value DecodeHalf(ir::Value bits, DType half);
// From any type to uint16 bits, rounding to nearest even.
ir::Value EncodeHalf(ir::Value value, DType half);

// Rounds to float32 by round-to-odd, and returns the bits: an inexact result is truncated and has
// its last bit set. This avoids double rounding, since rounding the result to a half type gives
// what rounding `number` directly would.
uint32_t RoundToOdd(double number);
// Emits RoundToOdd for a float64 value. Any other type gives the bits of the nearest float32.
ir::Value Float32BitsToOdd(ir::Value value);

}  // namespace sw
