// Finds and resolves write-after-read hazards in a nest that writes memory which it also reads.
// Iterations run in no fixed order, so `x[1:] = x[:-1]` must go through a temporary:
//
//   for i0 < 7:                  for i0 < 7:
//     t0 = s0[i0]          =>      t0 = s0[i0]
//     s0[i0 + 1] = t0              s1[i0] = t0
//                                for i0 < 7:
//                                  t0 = s1[i0]
//                                  s0[i0 + 1] = t0
//
// An update such as `x += 1` has no hazard, since each iteration reads only the element it writes.
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

// Whether one work-item could overwrite what another has yet to read. Only the first store is
// tested, because the others always write new temporaries.
bool HasOverlapHazard(const Graph& graph, const LoopNest& nest);

// Redirects the nest's first store to a new temporary, and returns a nest that copies from there to
// the original target.
LoopNest StoreThroughTemporary(Graph& graph, LoopNest& nest);

}  // namespace sw
