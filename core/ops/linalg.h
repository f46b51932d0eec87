// The part of the table that factors matrices and solves equations.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddLinalgOps(std::vector<Op>& ops);

}  // namespace sw
