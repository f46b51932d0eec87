// Joining and extending arrays, as steps of other ops.
#pragma once

#include "core/ops/op.h"

namespace sw {

// A new array, of the dtype that the pieces promote to. There is at least one piece.
Tensor Concatenate(Graph& graph, const Tensors& pieces, int64_t axis);

// The part of the table that reads arrays beyond their edges: roll and pad.
void AddEdgeOps(std::vector<Op>& ops);

}  // namespace sw
