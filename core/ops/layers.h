// The parts of the table that are layers of neural networks. Their axes are in PyTorch's order.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddAttentionOps(std::vector<Op>& ops);
void AddQuantizedOps(std::vector<Op>& ops);
void AddConvolutionAndPools(std::vector<Op>& ops);

}  // namespace sw
