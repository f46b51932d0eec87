// Splits a reduction whose teams each reduce only a part, as in split-K. The first nest stores the
// partial results, and the second combines them and has the epilogue:
//
//                                       for reduced i0 < 1000000, in 8 chunks c:
//   for reduced i0 < 1000000:     =>      s2[c] = sum(s0[i0])
//     s1[0] = sqrt(sum(s0[i0]))         for reduced i0 < 8:
//                                         s1[0] = sqrt(sum(s2[i0]))
//
// The chunks of a search share the number of the first one with a hit, and later ones do nothing.
// Which chunks run then depends on timing, but the result does not.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// The nests that must run before and after a nest.
struct Split {
  std::optional<LoopNest> before;
  std::optional<LoopNest> after;
};

// Rewrites the nest to store partial results in new temporaries, if its schedule has any. Those
// stores have a further stride, for the chunk index.
Split SplitReduction(LoopNest& nest, const Schedule& schedule, Graph& graph);

}  // namespace sw
