// Errors that depend on the values of arrays, and so are found by the device.
#pragma once

#include "core/ops/op.h"

namespace sw {

// The call fails with SW_INVALID_ARGUMENT and the message unless all of the bools are true.
void Require(Graph& graph, const Tensor& condition, std::string message);

void AddCheckOps(std::vector<Op>& ops);

}  // namespace sw
