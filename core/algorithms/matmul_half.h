// Products of float16 or bfloat16 on a GPU's matrix units.
#pragma once

#include <optional>

#include "core/compiler/graph.h"

namespace sw::matmul {

// Of two stacks of one dtype and batch shape, with at most kBatchAxes batch axes, whose rows are
// the lines (see Factor). The result is row-major, and there is none if the device has no such
// units or the shapes would waste them.
std::optional<Tensor> MultiplyOnMatrixUnits(Graph& graph, const Tensor& left, const Tensor& right);

}  // namespace sw::matmul
