// Copies many small arrays into one on the CPU, where making a kernel for each would take far
// longer than the copies themselves.
#pragma once

#include <span>

#include "core/compiler/graph/graph.h"

namespace sw {

// Assigns each piece in turn to the part of `whole`, a new array, that `next_place` gives for it.
// Pieces that a kernel suits better, and all on other devices, get one as usual.
void AssignPieces(Graph& graph, const Tensor& whole, std::span<const Tensor> pieces,
                  const std::function<Tensor(const Tensor& piece)>& next_place);

}  // namespace sw
