// Makes a map that reads parts of complex numbers load the numbers whole, so that it can become the
// epilogue of what computes them. One that reads the parts as a real array takes two at a time:
//
//   for i0 < 64:                  for i0 < 32:
//     t0 = s0[i0]         =>        t0 = s0[i0], as a complex number
//     s1[i0] = exp(t0)              s1[2*i0] = exp(real(t0))
//                                   s1[2*i0 + 1] = exp(imag(t0))
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

// `numbers` is an access to the storage in question. Loads that cannot be made whole stay.
LoopNest WithWholeComplexLoads(const LoopNest& map, const Access& numbers, bool may_unroll);

}  // namespace sw
