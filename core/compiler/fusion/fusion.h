// Groups a graph's nodes into loop nests, computing elementwise values where they are used instead
// of storing them.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

struct FusionLimits {
  size_t storages;  // that one kernel touches
  int nodes;
};

// A nest, or an opaque node of the graph.
using Stage = std::variant<LoopNest, const Node*>;

// The stages, in the order to run them. Temporaries that hold `results` are stored; the graph may
// gain others.
std::vector<Stage> Fuse(Graph& graph, std::span<const Operand> results, FusionLimits limits);

std::string ToText(std::span<const Stage> stages);

}  // namespace sw
