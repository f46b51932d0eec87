// The ops that make evenly spaced numbers: arange and linspace.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddRangeOps(std::vector<Op>& ops);

}  // namespace sw
