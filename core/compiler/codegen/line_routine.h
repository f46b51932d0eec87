// A routine that elementwise work can fuse into, such as a pass of an FFT. It turns each line of
// one tensor into a line of another, and reads and writes each element through a nest. The map that
// computes its input becomes its prologue, and the map of its output becomes its epilogue:
//
//   for i0 < 8, i1 < 64: s2[64*i0 + i1] = multiply(s0[64*i0 + i1], s1[i1])
//   s3 = routine(s2)                                   =>    s4 = routine(s0, s1)
//   for i0 < 8, i1 < 64: s4[64*i0 + i1] = abs(s3[64*i0 + i1])
#pragma once

#include <list>

#include "core/compiler/codegen/dispatch.h"
#include "core/compiler/fusion/fusion.h"
#include "core/compiler/fusion/product.h"

namespace sw {

// The input's nest and the output's. The rows of their matrices are the lines.
using LineNests = std::array<MatrixNest, 2>;
using LineDispatcher = std::function<Dispatch(LineNests, std::span<const Storage>)>;

// Both tensors have the shape (batch..., lines, elements), and may differ in the last extent.
void AddLineRoutine(Graph& graph, const Tensor& input, const Tensor& output,
                    LineDispatcher dispatcher);

// Removes the maps that become prologues and epilogues. The stages then point into `new_nodes` too.
std::vector<Stage> FuseIntoLineRoutines(const Graph& graph, std::span<const Operand> results,
                                        std::vector<Stage> stages, FusionLimits limits,
                                        std::list<Node>& new_nodes);

}  // namespace sw
