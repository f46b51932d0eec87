#include "core/compiler/schedule/reduction_shapes.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <tuple>
#include <utility>

#include "core/compiler/graph/indexes.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/compiler/schedule/row_shapes.h"
#include "core/compiler/schedule/shapes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

constexpr uint32_t kHostBlock = 1024;
// Where operands are broadcast, partial results could otherwise dwarf all the arrays.
constexpr int64_t kMostPartialResults = int64_t{1} << 22;

// The cycles that a vector of lanes takes for a load, by the distance between their elements.
struct LoadCosts {
  double uniform;
  double contiguous;
  double shuffled;  // for a stride of up to 4
  double gathered;
};
constexpr LoadCosts kHostLoads = {0.5, 1, 3, 12};
constexpr LoadCosts kGpuLoads = {0.25, 1, 4, 8};

int64_t ReducedElements(const LoopNest& nest) {
  int64_t elements = 1;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    if (nest.IsReduced(axis)) elements *= nest.extents[axis];
  }
  return elements;
}

int64_t ResultCount(const LoopNest& nest) {
  return ElementCount(nest.extents) / ReducedElements(nest);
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

// The cycles that a team takes to combine its accumulators.
double HostCostOfCombining(const LoopNest& nest) {
  double cycles = 0;
  for (const int t : nest.Reductions()) {
    cycles += nest.terms[t].reduction.finds_position ? 24 : 5;
  }
  return cycles;
}

// The cycles for each element, with the CPU's lanes along an axis.
double HostCost(const LoopNest& nest, size_t axis) {
  constexpr int64_t kVectorLanes = 16;
  constexpr double kOfStep = 2;
  const auto extent = static_cast<double>(nest.extents[axis]);
  const double of_vector = 1 + (0.5 * nest.cost) + CostOfLoads(nest, axis, kHostLoads);
  const auto vectors = static_cast<double>(CeilDivide(nest.extents[axis], kVectorLanes));
  const double of_results = nest.IsReduced(axis) ? HostCostOfCombining(nest) : 0;
  return (((vectors * of_vector) + kOfStep) / extent) +
         (of_results / static_cast<double>(ReducedElements(nest)));
}

bool FindsPosition(const LoopNest& nest) {
  return std::ranges::any_of(nest.terms,
                             [](const Term& term) { return term.reduction.finds_position; });
}

// Whether the nest reduces many short rows, which follow each other in memory, to one.
bool ReducesFewColumns(const LoopNest& nest) {
  constexpr int64_t kFewestElements = 16 * int64_t{kHostBlock};
  // In packed rows, a position takes a division.
  const int64_t most_columns = FindsPosition(nest) ? kHostStrip : kHostBlock / 2;
  const size_t rank = nest.extents.size();
  if (rank < 2 || nest.IsReduced(rank - 1) || !nest.IsReduced(rank - 2) ||
      !nest.inner_loops.empty() || nest.extents.back() > most_columns ||
      nest.extents[rank - 2] * nest.extents.back() < kFewestElements) {
    return false;
  }
  // Each packed row has a partial result, which is cheap only beside an array of the nest's size.
  const auto is_whole = [&](const Term& term) {
    return term.reads_memory() && std::cmp_equal(std::popcount(term.access.VaryingAxes()), rank);
  };
  if (ResultCount(nest) / nest.extents.back() > kMostPartialResults / kHostBlock &&
      std::ranges::none_of(nest.terms, is_whole)) {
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

// The bytes of the widest element that a reduction loads.
int WidestLoad(const LoopNest& nest) {
  const std::vector<bool> is_reduced = nest.ReducedTerms();
  int widest = 1;
  for (size_t t = 0; t < nest.terms.size(); ++t) {
    const Term& term = nest.terms[t];
    if (is_reduced[t] && term.reads_memory()) widest = std::max(widest, ItemSize(term.dtype));
  }
  return widest;
}

// Whether the result depends on the order in which the elements are combined.
bool Rounds(const LoopNest& nest) {
  return std::ranges::any_of(nest.terms, [&](const Term& term) {
    return term.is_reduction() && term.reduction.combine == ir::Op::kAdd &&
           IsInexact(nest.terms[term.inputs[0]].dtype);
  });
}

// Whether the nest is a few rows of a product, which have become a tuple.
bool IsTupleOfProducts(const LoopNest& nest) {
  const auto factors = std::ranges::count(nest.terms, &MultiplyFactors, &Term::function);
  const auto sums = std::ssize(nest.Reductions());
  return sums > 1 && factors >= sums;
}

Schedule HostBlock(size_t lane_axis, uint32_t lanes) {
  return {.lane_axis = lane_axis,
          .group_size = lanes,
          .team_size = lanes,
          .streams_large_arrays = true};
}

// Lanes along a reduced axis. One strip keeps its accumulators in registers and is quick to
// combine. A wider team is as fast only on a long, plain read, where it spares the interpreter.
Schedule HostTeamsAlongReduced(const LoopNest& nest, size_t axis, const DeviceTraits& device) {
  constexpr int64_t kLongRead = 16384;
  const int64_t extent = nest.extents[axis];
  const bool is_small = ElementCount(nest.extents) < kFewestForOwnKernel;
  if (!is_small && IsTupleOfProducts(nest)) {
    // All of the sums share the registers.
    return HostBlock(axis,
                     PowerOfTwoFor(kHostStrip / std::ssize(nest.Reductions()), 16, kHostStrip));
  }
  // A team that holds a row adds it in a tree, which is more accurate beyond a few steps.
  const bool needs_tree = extent >= 4 * int64_t{kHostStrip} && Rounds(nest);
  if ((is_small || extent <= kHostStrip || needs_tree) && axis + 1 == nest.extents.size()) {
    if (const std::optional<Schedule> rows = RowTeams(nest, device)) return *rows;
  }
  if (is_small) return HostBlock(axis, kHostBlock / 4);
  if (FindsPosition(nest) && !(IsSearch(nest) && extent > kHostStrip)) {
    // Combining positions costs as much as many steps do.
    return HostBlock(axis, PowerOfTwoFor(extent / 4, 16, kHostStrip));
  }
  if (extent < kLongRead || IsSearch(nest)) {
    return HostBlock(axis, PowerOfTwoFor(extent, 16, kHostStrip));
  }
  Schedule schedule = HostBlock(axis, PowerOfTwoFor(extent / 64, kHostStrip, 2 * kHostBlock));
  schedule.lockstep_steps = 1;
  return schedule;
}

// Lanes along an axis of the results.
Schedule HostTeamsAlongResults(const LoopNest& nest, size_t axis) {
  // Only lanes that read on through memory together gain from staying together.
  const bool streams = std::ranges::any_of(nest.terms, [&](const Term& term) {
    return term.reads_memory() && std::abs(term.access.strides[axis]) == 1 &&
           (term.access.VaryingAxes() & nest.reduced_axes) != 0;
  });
  // Strided lanes each bring in a cache line, which the next step should still find there.
  const uint32_t lanes = streams ? 4 * kHostBlock / std::min(WidestLoad(nest), 4) : kHostBlock / 4;
  Schedule schedule = HostBlock(axis, std::min(lanes, MostHostLanes(nest)));
  if (streams && nest.extents[axis] > kHostStrip) {
    schedule.lockstep_steps = FindsPosition(nest) ? 1 : 8;
  }
  return schedule;
}

Schedule HostTeams(const LoopNest& nest, const DeviceTraits& device) {
  if (ReducesFewColumns(nest)) {
    Schedule schedule = HostBlock(nest.extents.size() - 2, kHostBlock);
    schedule.packed_rows = kHostBlock / nest.extents.back();
    schedule.lockstep_steps = 1;
    return schedule;
  }
  const size_t axis = CheapestAxis(nest, [&](size_t along) { return HostCost(nest, along); });
  return nest.IsReduced(axis) ? HostTeamsAlongReduced(nest, axis, device)
                              : HostTeamsAlongResults(nest, axis);
}

// Lanes along the results of a small nest would need a split, and so a further kernel. That costs
// more than the strided loads of lanes along its longest reduced axis.
std::optional<size_t> AxisWithoutSplit(const LoopNest& nest, size_t cheapest) {
  constexpr int64_t kMostElements = int64_t{1} << 20;
  constexpr int64_t kShortest = 32;
  if (nest.IsReduced(cheapest) || !nest.inner_loops.empty() ||
      ElementCount(nest.extents) > kMostElements) {
    return std::nullopt;
  }
  std::optional<size_t> longest;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    const int64_t to_beat = longest ? nest.extents[*longest] : kShortest;
    if (nest.IsReduced(axis) && nest.extents[axis] >= to_beat) longest = axis;
  }
  return longest;
}

Schedule GpuTeams(const LoopNest& nest, const DeviceTraits& device) {
  // Only this many results are sure to fill the device.
  constexpr int64_t kManyResults = 4096;
  // For fewer, a team that holds the row saves the further kernel of a split.
  const bool is_lone = nest.stores.size() == 1 && nest.terms[nest.stores[0].term].is_reduction();
  if (!is_lone && ResultCount(nest) < kManyResults) {
    if (const std::optional<Schedule> rows = RowTeams(nest, device)) return *rows;
  }
  const size_t cheapest = CheapestAxis(nest, [&](size_t along) {
    const bool may_serve = along + 1 == nest.extents.size() ||
                           (!nest.IsReduced(along) && nest.extents[along] >= kManyResults);
    return may_serve ? CostOfLoads(nest, along, kGpuLoads)
                     : std::numeric_limits<double>::infinity();
  });
  const size_t axis = AxisWithoutSplit(nest, cheapest).value_or(cheapest);
  return GpuTeamsAlong(axis, HasLongSteps(nest) ? 1 : GpuUnroll(nest), nest, device);
}

// The fewest chunks that bound rounding errors. A search rounds nothing.
int64_t ChunksForAccuracy(const LoopNest& nest, const Schedule& schedule, bool on_host) {
  if (schedule.exits_early) return CeilDivide(schedule.steps, 32 * kMostSteps);
  const int64_t blocks = CeilDivide(schedule.steps, kMostSteps);
  if (!on_host && !nest.inner_loops.empty()) return blocks;  // see kMostSteps
  const int64_t of_chunk = ResultCount(nest) * std::max<int64_t>(schedule.packed_rows, 1);
  return std::clamp(kMostPartialResults / of_chunk, CeilDivide(blocks, kMostSteps), blocks);
}

// Splits a reduction into enough chunks to fill the device, while each has enough steps to repay
// its overhead.
int64_t ChunkCount(const LoopNest& nest, const Schedule& schedule, bool on_host) {
  const int64_t on_gpu = int64_t{1} << (HasLongSteps(nest) ? 16 : 18);
  const int64_t wanted_items = on_host ? 64 * int64_t{schedule.group_size} : on_gpu;
  // The CPU's threads gain nothing from chunks of less than a microsecond or so.
  constexpr int64_t kLeastWork = 1 << 17;
  const int64_t lanes =
      std::clamp<int64_t>(nest.extents[schedule.lane_axis], 16, std::max(schedule.team_size, 16U));
  const int64_t of_step = lanes * (nest.cost + WidestLoad(nest));
  int64_t fewest_steps = std::max<int64_t>(on_host ? kLeastWork / of_step : 0, 16);
  // A GPU's steps each wait for memory, so once a further kernel is due, shorter chunks are faster.
  if (!on_host && schedule.steps >= 2 * fewest_steps) fewest_steps = 4;
  const int64_t for_speed =
      std::min(wanted_items / schedule.team_size / schedule.teams, schedule.steps / fewest_steps);
  const int64_t chunks = std::max(for_speed, ChunksForAccuracy(nest, schedule, on_host));
  return CeilDivide(schedule.steps, CeilDivide(schedule.steps, chunks));  // so that none is empty
}

// Whether each team reads one run of elements, with so little work on each that a guard would show.
bool IsPlainRead(const LoopNest& nest, const Schedule& schedule) {
  constexpr int kCostliest = 16;
  return nest.reduced_axes == uint64_t{1} << schedule.lane_axis && schedule.packed_rows == 0 &&
         !schedule.holds_rows && !schedule.exits_early && !schedule.accumulates_blocks &&
         nest.cost <= kCostliest && ElementCount(nest.extents) >= kFewestForOwnKernel;
}

bool IsBoundByMemory(const LoopNest& nest, const Schedule& schedule) {
  return nest.cost <= 2 && schedule.steps / schedule.chunks >= kMostSteps / 4 &&
         schedule.team_size > kHostStrip && !FindsPosition(nest);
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
  const bool ends_in_team = nest.IsReduced(schedule.lane_axis) && schedule.packed_rows == 0;
  constexpr int64_t kFewestStepsToExit = 4;
  schedule.exits_early =
      on_host && ends_in_team && schedule.steps > kFewestStepsToExit && IsSearch(nest);
  schedule.chunks = ChunkCount(nest, schedule, on_host);
  schedule.accumulates_blocks =
      !schedule.exits_early && CeilDivide(schedule.steps, schedule.chunks) > kMostSteps;
  schedule.interleaves_chunks = !on_host;
  schedule.narrows_accumulators =
      on_host && device.Supports(DType::kUint8) && device.Supports(DType::kUint16);
  schedule.prefers_order_keys =
      on_host && ends_in_team && (!schedule.holds_rows || schedule.team_size <= kHostStrip);
  if (!on_host) return;
  if (!IsPlainRead(nest, schedule)) {
    // Without a guard in each step, the accumulators stay in registers.
    constexpr int64_t kFewestForFurtherKernel = int64_t{1} << 20;
    schedule.has_whole_tiles = ends_in_team && !schedule.holds_rows &&
                               nest.extents[schedule.lane_axis] % schedule.tile_size() == 0 &&
                               ElementCount(nest.extents) >= kFewestForFurtherKernel;
    return;
  }
  schedule.strands = 1;
  if (IsBoundByMemory(nest, schedule)) {
    // One sequential stream cannot saturate a core's memory bandwidth. With two, the hardware
    // prefetcher does better without our streaming hints.
    schedule.strands = 2;
    schedule.streams_large_arrays = false;
  }
}

}  // namespace sw
