// The vector loops of the elementary functions, which FindVectorOp hands out.
#pragma once

#include "core/compiler/targets/host/primitives.h"

namespace sw::host {

constexpr bool HasFunctionLoop(ir::Op op, DType type) {
  return IsFloat(type) && (op == ir::Op::kPow || (op >= ir::Op::kExp && op <= ir::Op::kHypot));
}

Primitive FindFunctionLoop(ir::Op op, DType type);

}  // namespace sw::host
