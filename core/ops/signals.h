// The parts of the table that take an array as the samples of a function.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddConvolutionOps(std::vector<Op>& ops);
void AddGradientOps(std::vector<Op>& ops);
void AddInterpolationOps(std::vector<Op>& ops);

}  // namespace sw
