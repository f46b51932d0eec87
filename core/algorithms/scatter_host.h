// Scatters that take their values in turn, which on the CPU beats settling repeated indices first.
#pragma once

#include "core/compiler/graph.h"

namespace sw {

// If the condition, of rank 0, holds: writes each of the values so many elements past x's first.
// Offsets and values have one shape.
void ScatterInTurn(Graph& graph, const Tensor& x, const Tensor& offsets, const Tensor& values,
                   const Tensor& condition);

// For each key below key_count, the sum of the rows that have it, as float64 or int64. `keys` is a
// vector along the first axis of `rows`, whose dtype is real.
Tensor SumByKey(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& rows);

}  // namespace sw
