// Fusion groups a graph's nodes into loop nests. It inlines an elementwise node into the nests that
// read it, so that its value is never stored. For `sum(exp(x), axis=1)`, without dtypes and
// layouts:
//
//   s1 = map exp(s0)               for i0 < 64, reduced i1 < 512:
//   s2 = reduce sum(s1)      =>      t0 = s0[512*i0 + i1]
//                                    t1 = exp(t0)
//                                    t2 = sum(t1)
//                                    s2[i0] = t2
//
// A node with several readers is rematerialised in each. A node is stored instead if:
//
//   - it is a result, a reduction, or is read by a routine, a check or as a gather's source;
//   - its storage is written again, or an input is overwritten before a reader runs;
//   - recomputing it, for several readers or under a broadcast, would cost too much;
//   - a reader's indexes cannot be mapped back to the node's axes (mapping.h);
//   - inlining would keep too much memory live (pressure.h), or exceed the FusionLimits.
//
// A join, such as a concat, is inlined as a select among its pieces, whose loads are guarded
// (domain.h), if that costs less than storing it (join_cost.h).
//
// A product is a reduction of two inputs, so nodes are inlined into its factors in the same way.
//
// A stored elementwise node may still share the next nest, if that has the same shape. Dead nodes
// are dropped. Fusion across reductions is left to schedule/merge.h.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

struct FusionLimits {
  size_t storages;  // that one kernel touches
  int nodes;
};

// A nest, or an opaque node of the graph: a routine, a check or a marker of control flow.
using Stage = std::variant<LoopNest, const Node*>;

// Returns the stages in execution order. The temporaries that hold `results` are always stored. The
// graph may gain temporaries that resolve overlap hazards (overlap.h).
std::vector<Stage> Fuse(Graph& graph, std::span<const Operand> results, FusionLimits limits);

std::string ToText(std::span<const Stage> stages);

}  // namespace sw
