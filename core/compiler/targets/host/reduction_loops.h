// The loops that combine all of their lanes.
#pragma once

#include "core/compiler/targets/host/primitives.h"

namespace sw::host {

// out[0] = all lanes of a combined by kAdd, kMul, kMin or kMax, in an order that depends on their
// count alone. The type has 32 or 64 bits, and a is no line.
Primitive FindReduction(ir::Op op, DType type);

}  // namespace sw::host
