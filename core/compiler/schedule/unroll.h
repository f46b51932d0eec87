// Unrolls a short axis of a reduction into copies of its terms, which share what is invariant along
// that axis. The axis is left with extent 1.
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

// For an axis of the results, each of which becomes a member of a tuple.
LoopNest UnrollIntoTuple(const LoopNest& nest, size_t axis);

// The same for runs of `count` neighbours along such an axis. It is left with one index for each.
LoopNest UnrollRunsIntoTuple(LoopNest nest, size_t axis, int64_t count);

// For a reduced axis of a nest with one sum. Its elements are added before the sum takes them.
LoopNest UnrollIntoSum(const LoopNest& nest, size_t axis);

}  // namespace sw
