// Turns the nodes that fusion has put in one kernel into the terms and stores of a loop nest.
#pragma once

#include <span>

#include "core/compiler/fusion/loop_nest.h"
#include "core/compiler/fusion/mapping.h"

namespace sw {

// A node as one kernel evaluates it.
struct Instance {
  const Node* node;
  Mapping mapping;
  bool is_stored;
};

// Each instance comes before those that it uses, and the first gives the nest its shape.
LoopNest BuildNest(std::span<const Instance> instances);

}  // namespace sw
