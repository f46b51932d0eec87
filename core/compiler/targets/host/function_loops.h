// The vector loops of the elementary functions, which FindVectorOp hands out.
#pragma once

#include "core/compiler/targets/host/primitives.h"

namespace sw::host {

// For the ops from kExp to kHypot, on float32 and float64.
Primitive FindFunctionLoop(ir::Op op, DType type);

}  // namespace sw::host
