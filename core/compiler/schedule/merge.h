// Joins neighbouring loop nests across reductions, which fusion by nodes stops at.
#pragma once

#include "core/compiler/fusion/fusion.h"

namespace sw {

inline constexpr size_t kMostMergedTerms = 512;

// The same work in as many stages or fewer. Temporaries that no later stage reads are not stored.
std::vector<Stage> MergeStages(const Graph& graph, std::span<const Operand> results,
                               std::vector<Stage> stages, FusionLimits limits);

// The two ways to do that. Neither checks the limits or for overlap, and their nests are ones
// whose stores nothing overwrites, but for the last nest's first store.

// The consumer with a reduction of a few elements written out in place of its one load of the
// result: the distance in a search for the nearest, say. Nothing where that would not pay.
std::optional<LoopNest> InlineShortReduction(const LoopNest& reduction, const LoopNest& consumer);

// One nest of rows for nests that each reduce the anchor's rows, or visit their elements, or have
// an element for each row: the steps of a softmax, say. Nothing if one does something else, or
// needs what another computes for a different element.
std::optional<LoopNest> JoinRows(std::span<const LoopNest* const> nests, const LoopNest& anchor);

}  // namespace sw
