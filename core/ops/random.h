// What the random ops offer to users' kernels.
#pragma once

#include <vector>

#include "core/language/elementwise_op.h"

namespace sw {

// The functions of a seed and a position, such as draw_uniform. They are no rows of the op table.
std::vector<ElementwiseOp> RandomKernelOps();

}  // namespace sw
