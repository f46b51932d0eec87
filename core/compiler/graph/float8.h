// The float8 formats, and conversions to and from their bits in integer arithmetic.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw {

struct Float8Limits {
  double epsilon;
  double highest;
  double lowest;
  double smallest_normal;
};

Float8Limits LimitsOfFloat8(DType type);

// From uint8 bits, exactly, to `wide`: float32 or float64.
ir::Value DecodeFloat8(ir::Value bits, DType type, DType wide = DType::kFloat32);
// From any real type to uint8 bits, rounding to nearest even. What is too large becomes an
// infinity, or a NaN in a format without one.
ir::Value EncodeFloat8(ir::Value value, DType type);

}  // namespace sw
