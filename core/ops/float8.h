// Keeps the float8 dtypes, which only store numbers, out of the ops that compute.
#pragma once

#include "core/ops/op.h"

namespace sw {

// Unless the op only makes, moves or converts elements, makes it fail on a float8 argument.
void RefuseFloat8IfItComputes(Op& op);

}  // namespace sw
