// Decides which reductions become inner loops (fusion/loop_nest.h), and how those are emitted.
//
// An inner loop saves storing its results, and needs no reduction across a team. In exchange one
// work-item reads all of its elements, so the lanes lie across the loop and not along it. That
// suits a short loop, and a long one whose loads are reused from the caches and are cheap across
// the lanes. A load that is the same in every step of the nest's own reduction is cheap whatever
// its strides, since it is hoisted:
//
//   for each centre j:                       for k: point[k] = points[96*i + k]
//     for k:                           =>    for each centre j:
//       d += f(points[96*i + k], ...)          for k: d += f(point[k], ...)
//
// So is a load of an operand that is broadcast, as in a matrix of distances. It is packed
// beforehand, as a factor of a GEMM is: copied so that it is contiguous along the lanes.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// Of the loops of one reduction together. The results of a longer one are too few beside its
// elements for storing them to matter.
inline constexpr int64_t kMostInnerIterations = 1024;
// A loop combines this many elements apart before its accumulator takes them. So that accumulator
// is no bottleneck, and takes no more values in turn than any other.
inline constexpr int kInnerBlock = 8;

// Whether a simplified nest is a map, or a reduction of a form and length that inner loops take.
bool FitsOneWorkItem(const LoopNest& reduction);

// Whether a nest with inner loops is expected to beat storing their results.
bool InnerLoopsPay(LoopNest nest, const DeviceTraits& device);

// Whether a GPU's compiler can take what the inner loops unroll to in good time, and whether what
// is left of them stays within the iterations that software rasterisers allow.
bool InnerLoopsFit(const LoopNest& nest, const DeviceTraits& device);

// Sets the schedule's `inner_loops` and `hoisted_loads`, given its teams.
void ScheduleInnerLoops(const LoopNest& nest, const DeviceTraits& device, Schedule& schedule);

// Makes the nest read packed copies of the operands for which that pays. Returns the nests that
// make those copies.
std::vector<LoopNest> PackOperands(LoopNest& nest, const Schedule& schedule, Graph& graph);

// Whether a GPU would be left with a loop, after unrolling.
bool HasLongInnerLoops(const LoopNest& nest);

// Whether each step of a reduction makes many loads. Such a nest keeps a GPU busy without
// unrolling, and with fewer work-items.
bool HasLongSteps(const LoopNest& nest);

// The most lanes of a block on the CPU whose hoisted loads stay in the first-level cache.
uint32_t MostHostLanes(const LoopNest& nest);

}  // namespace sw
