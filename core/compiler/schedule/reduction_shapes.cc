#include "core/compiler/schedule/reduction_shapes.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "core/compiler/graph/indexes.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/compiler/schedule/row_shapes.h"
#include "core/compiler/schedule/shapes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

constexpr uint32_t kHostBlock = 1024;

// The cycles that a vector of lanes takes for a load, by the distance between their elements.
struct LoadCosts {
  double uniform;
  double contiguous;
  double shuffled;  // for a stride of up to 4
  double gathered;
};
constexpr LoadCosts kHostLoads = {0.5, 1, 3, 20};
constexpr LoadCosts kGpuLoads = {0.25, 1, 4, 8};

int64_t ReducedElements(const LoopNest& nest) {
  int64_t elements = 1;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    if (nest.IsReduced(axis)) elements *= nest.extents[axis];
  }
  return elements;
}

// The cost of one step's loads, for lanes along an axis. If that axis is not reduced, the loads
// that are the same in every step are made only once.
double CostOfLoads(const LoopNest& nest, size_t axis, const LoadCosts& costs) {
  const std::vector<uint64_t> varying = nest.VaryingAxes();
  const std::vector<bool> is_reduced = nest.ReducedTerms();
  double total = 0;
  for (size_t t = 0; t < nest.terms.size(); ++t) {
    const Term& term = nest.terms[t];
    if (!term.reads_memory() || !is_reduced[t]) continue;
    const int64_t stride = std::abs(term.access.strides[axis]);
    const bool is_indexed =
        term.kind == Term::Kind::kGather && ((varying[term.inputs[0]] >> axis) & 1) != 0;
    const double cost = is_indexed || stride > 4 ? costs.gathered
                        : stride > 1             ? costs.shuffled
                        : stride == 1            ? costs.contiguous
                                                 : costs.uniform;
    const bool is_hoisted = !nest.IsReduced(axis) && (varying[t] & nest.reduced_axes) == 0;
    total += cost * static_cast<double>(nest.InnerIterations(varying[t])) /
             static_cast<double>(is_hoisted ? ReducedElements(nest) : 1);
  }
  return total;
}

// The innermost of the axes with the lowest cost.
size_t CheapestAxis(const LoopNest& nest, const std::function<double(size_t axis)>& cost_of) {
  size_t best = nest.extents.size() - 1;
  if (best == 0) return best;
  double lowest = cost_of(best);
  for (size_t axis = best; axis-- > 0;) {
    const double cost = cost_of(axis);
    if (cost < lowest) std::tie(best, lowest) = std::pair(axis, cost);
  }
  return best;
}

// The cycles for each element, with the CPU's lanes along an axis.
double HostCost(const LoopNest& nest, size_t axis) {
  constexpr int64_t kVectorLanes = 16;
  constexpr double kOfStep = 2;
  constexpr double kOfTeamReduction = 12;
  const auto extent = static_cast<double>(nest.extents[axis]);
  const double of_vector = 1 + (0.5 * nest.cost) + CostOfLoads(nest, axis, kHostLoads);
  const auto vectors = static_cast<double>(CeilDivide(nest.extents[axis], kVectorLanes));
  const double of_results =
      nest.IsReduced(axis) ? kOfTeamReduction * static_cast<double>(nest.Reductions().size()) : 0;
  return (((vectors * of_vector) + kOfStep) / extent) +
         (of_results / static_cast<double>(ReducedElements(nest)));
}

// Whether the nest reduces many short rows, which follow each other in memory, to one.
bool ReducesFewColumns(const LoopNest& nest) {
  constexpr int64_t kFewestElements = 8 * int64_t{kHostBlock};
  const size_t rank = nest.extents.size();
  if (rank < 2 || nest.IsReduced(rank - 1) || !nest.IsReduced(rank - 2) ||
      !nest.inner_loops.empty() || nest.extents.back() > kHostBlock / 16 ||
      nest.extents[rank - 2] * nest.extents.back() < kFewestElements) {
    return false;
  }
  return std::ranges::all_of(nest.terms, [&](const Term& term) {
    return !term.reads_memory() || term.access.strides[rank - 2] == 0 ||
           RunsThroughRows(term.access, nest.extents);
  });
}

// Whether the nest looks for a true or a false element, so that a hit settles its result.
bool IsSearch(const LoopNest& nest) {
  const std::vector<int> reductions = nest.Reductions();
  const Term& term = nest.terms[reductions[0]];
  const ir::Op combine = term.reduction.combine;
  // With several axes, the order of memory need not be that of the positions.
  return reductions.size() == 1 && (combine == ir::Op::kMin || combine == ir::Op::kMax) &&
         nest.terms[term.inputs[0]].dtype == DType::kBool &&
         (!term.reduction.finds_position || std::has_single_bit(nest.reduced_axes));
}

Schedule HostTeams(const LoopNest& nest, const DeviceTraits& device) {
  Schedule schedule{.lane_axis = nest.extents.size() - 2,
                    .group_size = kHostBlock,
                    .team_size = kHostBlock,
                    .streams_large_arrays = true};
  if (ReducesFewColumns(nest)) {
    schedule.packed_rows = kHostBlock / nest.extents.back();
    return schedule;
  }
  const size_t axis = CheapestAxis(nest, [&](size_t along) { return HostCost(nest, along); });
  const bool is_innermost = axis + 1 == nest.extents.size();
  if (is_innermost && !(IsSearch(nest) && nest.extents[axis] > 4 * int64_t{kHostBlock})) {
    if (const std::optional<Schedule> rows = RowTeams(nest, device)) return *rows;
  }
  // Strided lanes each bring in a cache line, which the next step should still find there.
  uint32_t size = is_innermost ? kHostBlock : kHostBlock / 4;
  if (nest.IsReduced(axis)) {
    // A wider block costs less for each element, but more to combine at the end.
    if (nest.extents[axis] >= kMostSteps * size) size *= 2;
    size = PowerOfTwoFor(nest.extents[axis], 16, size);
  } else {
    size = std::min(size, MostHostLanes(nest));
  }
  schedule.lane_axis = axis;
  schedule.group_size = schedule.team_size = size;
  return schedule;
}

Schedule GpuTeams(const LoopNest& nest, const DeviceTraits& device) {
  // Only this many results are sure to fill the device.
  constexpr int64_t kManyResults = 4096;
  // For fewer, a team that holds the row saves the further kernel of a split.
  const bool is_lone = nest.stores.size() == 1 && nest.terms[nest.stores[0].term].is_reduction();
  if (!is_lone && ElementCount(nest.extents) / ReducedElements(nest) < kManyResults) {
    if (const std::optional<Schedule> rows = RowTeams(nest, device)) return *rows;
  }
  const size_t axis = CheapestAxis(nest, [&](size_t along) {
    const bool may_serve = along + 1 == nest.extents.size() ||
                           (!nest.IsReduced(along) && nest.extents[along] >= kManyResults);
    return may_serve ? CostOfLoads(nest, along, kGpuLoads)
                     : std::numeric_limits<double>::infinity();
  });
  return GpuTeamsAlong(axis, HasLongSteps(nest) ? 1 : GpuUnroll(nest), nest, device);
}

// Splits a reduction into enough chunks to fill the device, while each has enough steps to repay
// its overhead. In any case no chunk has more than kMostSteps.
int64_t ChunkCount(const LoopNest& nest, const Schedule& schedule, bool on_host) {
  const int64_t on_gpu = int64_t{1} << (HasLongSteps(nest) ? 16 : 18);
  const int64_t wanted_items = on_host ? 64 * int64_t{schedule.group_size} : on_gpu;
  constexpr int64_t kFewestSteps = 16;
  const int64_t for_speed =
      std::min(wanted_items / schedule.team_size / schedule.teams, schedule.steps / kFewestSteps);
  const int64_t chunks = std::max(for_speed, CeilDivide(schedule.steps, kMostSteps));
  return CeilDivide(schedule.steps, CeilDivide(schedule.steps, chunks));  // so that none is empty
}

// Whether each team reduces a long run of elements with hardly any work on each.
bool IsOneLongRead(const LoopNest& nest, const Schedule& schedule) {
  constexpr int kCostliestBoundByMemory = 2;
  return nest.reduced_axes == uint64_t{1} << schedule.lane_axis && schedule.packed_rows == 0 &&
         nest.cost <= kCostliestBoundByMemory &&
         schedule.steps / schedule.chunks >= kMostSteps / 4 &&
         std::ranges::none_of(nest.terms,
                              [](const Term& term) { return term.reduction.finds_position; });
}

}  // namespace

bool CanSchedule(LoopNest nest, const DeviceTraits& device) {
  // More accumulators than these would not stay in registers.
  constexpr size_t kLongestTuple = 12;
  Simplify(nest);
  if (nest.has_rows()) return RowTeams(nest, device).has_value();
  return nest.Reductions().size() <= kLongestTuple &&
         (device.is_host() || MostReducingItems(device) >= GpuGroupSize(device));
}

Schedule ReductionTeams(const LoopNest& nest, const DeviceTraits& device) {
  if (!nest.has_rows()) return device.is_host() ? HostTeams(nest, device) : GpuTeams(nest, device);
  const std::optional<Schedule> rows = RowTeams(nest, device);
  if (!rows) Fail(SW_INTERNAL, "rows were joined that no team can hold");
  return *rows;
}

void ScheduleSteps(const LoopNest& nest, const DeviceTraits& device, Schedule& schedule) {
  const bool on_host = device.is_host();
  schedule.chunks = ChunkCount(nest, schedule, on_host);
  schedule.interleaves_chunks = !on_host;
  schedule.narrows_accumulators = on_host;
  if (!on_host || schedule.holds_rows) return;
  constexpr int64_t kFewestStepsToExit = 4;
  schedule.exits_early = IsSearch(nest) && nest.IsReduced(schedule.lane_axis) &&
                         schedule.packed_rows == 0 && schedule.steps > kFewestStepsToExit;
  if (!schedule.exits_early && IsOneLongRead(nest, schedule)) {
    // One sequential stream cannot saturate a core's memory bandwidth. With two, the hardware
    // prefetcher does better without our streaming hints.
    schedule.strands = 2;
    schedule.streams_large_arrays = false;
  }
}

}  // namespace sw
