// The part of the table that sums products in Einstein's notation.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddEinsumOps(std::vector<Op>& ops);

}  // namespace sw
