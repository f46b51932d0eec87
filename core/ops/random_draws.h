// The stream of random numbers that docs/random.md defines, as functions of one element.
//
// The first two inputs are the seed and the position in the stream: integers of 32 or 64 bits. Only
// instructions that are exact or correctly rounded on every device are used.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Roughly the instructions that 64 random bits take.
inline constexpr int kCostOfRandomBlock = 120;

// Uniform in [0, 1). `type` is float32 or float64.
ir::Value DrawFraction(const Elements& inputs, DType type);
// Standard normal. Likewise.
ir::Value DrawNormal(const Elements& inputs, DType type);
// Uniform below the third input, a uint32 or uint64 whose 0 stands for the type's whole range.
ir::Value DrawBelow(const Elements& inputs);

}  // namespace sw
