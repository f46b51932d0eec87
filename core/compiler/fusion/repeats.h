// Makes the steps of an unrolled loop compile to the same kernels, however many steps there are.
#pragma once

#include <span>

#include "core/compiler/fusion/fusion.h"

namespace sw {

// Decides where a nest ends that takes a chain too long for one kernel. A cut at the limit would
// fall on another node of the loop's body each time. This one falls after whole steps. With room
// for seven nodes, and going backwards as fusion does:
//
//   c | a b c a b c a | b c a b c a b | c ...    =>    c | a b c a b c | a b c a b c | ...
class ChainCutter {
 public:
  struct Size {
    size_t nodes;
    size_t storages;
  };

  // Call it before the node at `position` is offered to the nest, whose last node is at `root`.
  void Visit(std::span<const Node> nodes, size_t root, size_t position, Size size,
             FusionLimits limits);
  // Whether the nest must take no more nodes.
  bool has_cut() const { return has_cut_; }

 private:
  Size at_last_step_ = {};
  bool has_cut_ = false;
};

// Finds nests that compute alike, and marks the float literals and the offsets in which they differ
// as variable. Those then reach the kernel with each dispatch, as p0 and p1 do here:
//
//   s1[i0] = multiply(s0[i0], 0.5)                s1[i0] = multiply(s0[i0 + p0], p1)
//   s2[i0] = multiply(s0[i0 + 64], 0.25)    =>    s2[i0] = multiply(s0[i0 + p0], p1)
void MarkVariableNumbers(std::span<Stage> stages);

}  // namespace sw
