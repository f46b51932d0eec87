// Nests that write an array which they also read.
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

// Whether one work-item could overwrite what another has yet to read. Only a nest's first store can
// be to an array that others read.
bool HasOverlapHazard(const Graph& graph, const LoopNest& nest);

// Sends the nest's first store to a temporary, and returns the nest that copies it on.
LoopNest StoreThroughTemporary(Graph& graph, LoopNest& nest);

}  // namespace sw
