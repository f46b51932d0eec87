// Index-set splitting: cuts a map at the edges of the joins that are inlined into it, so that each
// part needs no guards, and computes only the pieces that it reads. With several terms to a line:
//
//   for i0 < 30000:                                for i0 < 10000:
//     t0 = i0 - 10000 < 0                            s3[i0] = exp(s0[i0])
//     t1 = s0[i0] if t0                      =>    for i0 < 20000:
//     t2 = s1[i0 - 10000] if i0 - 10000 >= 0         s3[i0 + 10000] = exp(s1[i0])
//     s3[i0] = exp(select(t0, t1, t2))
//
// Only the CPU gains: its kernels start at once, and a guard costs it several passes over a block.
// Reductions stay whole, since a cut would change the order of their sums.
#pragma once

#include <vector>

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

// Returns the parts, or nothing if the nest is better left whole. It has no overlap hazard.
std::vector<LoopNest> SplitAtGuards(const LoopNest& nest, const DeviceTraits& device);

}  // namespace sw
