// Merges neighbouring nests across reductions, where fusion stops. It makes two rewrites, shown
// here with several terms to a line.
//
// A short reduction is fully unrolled and inlined into its only consumer:
//
//   for i0 < 64, reduced i1 < 2:
//     s1[i0] = max(s0[2*i0 + i1])    =>    for i0 < 64:
//   for i0 < 64:                             s2[i0] = exp(max(s0[2*i0], s0[2*i0 + 1]))
//     s2[i0] = exp(s1[i0])
//
// Reductions over the same rows, and the maps around them, become one nest of rows, which reads
// each row from memory only once:
//
//   for i0 < 64, reduced i1 < 512:                 for i0 < 64, reduced i1 < 512:
//     s1[i0] = max(s0[512*i0 + i1])                  t0 = s0[512*i0 + i1]
//   for i0 < 64, i1 < 512:                   =>      t1 = max(t0)
//     t0 = s0[512*i0 + i1]                           s2[512*i0 + i1] = subtract(t0, t1)
//     s2[512*i0 + i1] = subtract(t0, s1[i0])
#pragma once

#include "core/compiler/fusion/fusion.h"

namespace sw {

inline constexpr size_t kMostMergedTerms = 512;

// Returns equivalent stages, and never more of them. A merged nest does not store temporaries that
// no later stage reads.
std::vector<Stage> MergeStages(const Graph& graph, std::span<const Operand> results,
                               std::vector<Stage> stages, FusionLimits limits);

// The two rewrites follow. Their caller must check the fusion limits and overlap hazards, and
// ensure that no store is to a reassigned storage, except the last nest's first store.

// Returns the consumer with its one load of the reduction's result replaced by the unrolled
// reduction, such as the distance in a nearest-neighbour search. Returns nothing if that is
// impossible or would not pay.
std::optional<LoopNest> InlineShortReduction(const LoopNest& reduction, const LoopNest& consumer);

// Joins the nests into one nest of rows. `anchor` is the reduction that defines the rows. Each nest
// must reduce those rows, map their elements, or compute one value for each row. Returns nothing if
// one does not, or if it reads what another computes in a different iteration.
std::optional<LoopNest> JoinRows(std::span<const LoopNest* const> nests, const LoopNest& anchor);

}  // namespace sw
