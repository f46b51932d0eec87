// Merges neighbouring nests across reductions, where fusion stops. It makes four rewrites, shown
// here with several terms to a line.
//
// A reduction becomes an inner loop of its only consumer, where that beats storing its results
// (inner_loops.h):
//
//   for i0 < 64, reduced i1 < 3:
//     s1[i0] = max(s0[3*i0 + i1])    =>    for i0 < 64, inner k0 < 3:
//   for i0 < 64:                             s2[i0] = exp(max(s0[3*i0 + k0]) over k0)
//     s2[i0] = exp(s1[i0])
//
// Reductions over the same domain become a tuple, which takes one pass over memory. The maps of
// their results become its epilogue:
//
//   for reduced i0 < 9000: s1[0] = min(s0[i0])          for reduced i0 < 9000:
//   for reduced i0 < 9000: s2[0] = max(s0[i0])    =>      t0 = s0[i0]
//   once: s3[0] = subtract(s2[0], s1[0])                  s3[0] = subtract(max(t0), min(t0))
//
// Reductions over the same rows, and the maps around them, become one nest of rows, which reads
// each row from memory only once:
//
//   for i0 < 64, reduced i1 < 512:                 for i0 < 64, reduced i1 < 512:
//     s1[i0] = max(s0[512*i0 + i1])                  t0 = s0[512*i0 + i1]
//   for i0 < 64, i1 < 512:                   =>      t1 = max(t0)
//     t0 = s0[512*i0 + i1]                           s2[512*i0 + i1] = subtract(t0, t1)
//     s2[512*i0 + i1] = subtract(t0, s1[i0])
//
// A map of all of a product's results becomes its epilogue, through any transposes and reshapes.
#pragma once

#include "core/compiler/fusion/fusion.h"

namespace sw {

inline constexpr size_t kMostMergedTerms = 512;

// Returns equivalent stages, and never more of them. A merged nest does not store temporaries that
// no later stage reads.
std::vector<Stage> MergeStages(const Graph& graph, std::span<const Operand> results,
                               std::vector<Stage> stages, FusionLimits limits);

// The rewrites follow. Their caller must check the fusion limits and overlap hazards, and ensure
// that no store is to a reassigned storage, except the last nest's first store.

// Returns the consumer with its one load of the producer's result replaced by inner loops. Returns
// nothing if that is impossible or would not pay. A map is inlined too, if fusion stored it only
// because a reduction broadcasts it along a short axis; that axis is unrolled into a tuple.
std::optional<LoopNest> InlineReduction(const LoopNest& producer, const LoopNest& consumer,
                                        const Graph& graph);

// Returns the product with the map as its epilogue, or nothing if that is impossible or would not
// pay. The sums themselves are stored too if `keeps_sums`.
std::optional<LoopNest> AppendEpilogue(const LoopNest& product, const LoopNest& map,
                                       bool keeps_sums, const DeviceTraits& device);

// Joins the nests into a tuple reduction or, failing that, a nest of rows. `anchor` is the
// reduction that defines the rows. Each nest must reduce those rows, map their elements, or compute
// one value for each row. Returns nothing if one does not, or if it reads what another computes in
// a different iteration. Only the storages for which `is_read_later` holds are stored.
std::optional<LoopNest> JoinRows(std::span<const LoopNest* const> nests, const LoopNest& anchor,
                                 const std::function<bool(int storage)>& is_read_later);

}  // namespace sw
