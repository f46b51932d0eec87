// Turns a group of fused nodes into the terms and stores of a loop nest. A read of an element that
// the group computes becomes a use of its term, and equal loads are shared:
//
//   s1 = map exp(s0), inlined              t0 = s0[i0]
//   s2 = map add(s1, s0), stored     =>    t1 = exp(t0)
//                                          t2 = add(t1, t0)
//                                          s2[i0] = t2
#pragma once

#include <span>

#include "core/compiler/fusion/domain.h"
#include "core/compiler/fusion/loop_nest.h"

namespace sw {

// One evaluation of a node in a nest. A node that is read through two views has two instances.
struct Instance {
  const Node* node;
  Mapping mapping;
  bool is_stored;
  Domain domain;  // where its value is needed, and its inputs may be read
};

// Consumers must come before their producers. The first instance gives the nest its shape.
LoopNest BuildNest(std::span<const Instance> instances);

}  // namespace sw
