#include "core/compiler/schedule/shapes.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/compiler/graph/indexes.h"
#include "core/compiler/ir/lower_teams.h"
#include "core/compiler/schedule/row_terms.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// This many lanes amortise the fixed cost of an instruction on the CPU.
constexpr int64_t kLongOnHost = 128;

// Unrolling a costlier body four times would take a GPU's compiler too long.
constexpr int kCostliestToUnroll = 400;

uint32_t PowerOfTwoFor(int64_t count, uint32_t least, uint32_t most) {
  return std::max(std::bit_ceil(static_cast<uint32_t>(std::min<int64_t>(count, most))), least);
}

uint32_t GpuGroupSize(const DeviceTraits& device, int64_t wanted = 256) {
  return std::bit_floor(static_cast<uint32_t>(std::min(wanted, device.workgroup_budget)));
}

// Finds an axis of at least `shortest` elements along which every load that varies in the reduction
// loop is invariant. Lanes along it share those loads and hoist the others out of the loop, as when
// many points are compared with the same centres.
std::optional<size_t> SharingAxis(const LoopNest& nest, int64_t shortest) {
  if (!nest.reduction) return std::nullopt;
  uint64_t moving = nest.reduced_axes;
  for (const Term& term : nest.terms) {
    if (term.kind == Term::Kind::kGather) return std::nullopt;
    const uint64_t axes = term.reads_memory() ? term.access.VaryingAxes() : 0;
    if ((axes & nest.reduced_axes) != 0) moving |= axes;
  }
  for (size_t axis = nest.extents.size(); axis-- > 0;) {
    if (((moving >> axis) & 1) == 0 && nest.extents[axis] >= shortest) return axis;
  }
  return std::nullopt;
}

// On the CPU each instruction has a fixed cost for each block, so lanes go along a long axis even
// where that means strided access.
size_t HostLaneAxis(const LoopNest& nest) {
  const size_t innermost = nest.extents.size() - 1;
  if (nest.extents[innermost] >= (nest.IsReduced(innermost) ? 64 : 32)) return innermost;
  for (size_t axis = innermost; axis-- > 0;) {
    if (nest.extents[axis] >= kLongOnHost) return axis;
  }
  return std::ranges::max_element(nest.extents) - nest.extents.begin();
}

// Whether a map's rows are too short to fill a block, but its stores are contiguous from row to
// row, so that a block can take several rows.
bool StoresShortRowsDensely(const LoopNest& nest) {
  constexpr int64_t kShortestAlone = 64;
  constexpr int64_t kWorthPreparing = 1 << 14;
  const size_t rank = nest.extents.size();
  if (nest.reduction || rank < 2 || nest.extents.back() >= kShortestAlone ||
      nest.extents[rank - 2] * nest.extents.back() < kLongOnHost ||
      ElementCount(nest.extents) < kWorthPreparing) {
    return false;
  }
  return std::ranges::all_of(nest.stores, [&](const Store& store) {
    return store.offset_term < 0 && RunsThroughRows(store.access, nest.extents);
  });
}

Schedule HostTeams(const LoopNest& nest) {
  constexpr uint32_t kBlock = 1024;
  if (StoresShortRowsDensely(nest)) {
    return {.lane_axis = nest.extents.size() - 2,
            .group_size = kBlock,
            .team_size = kBlock,
            .packed_rows = kBlock / nest.extents.back(),
            .streams_large_arrays = true};
  }
  if (const std::optional<size_t> axis = SharingAxis(nest, kLongOnHost)) {
    return {.lane_axis = *axis, .group_size = kBlock, .team_size = kBlock};
  }
  const size_t axis = HostLaneAxis(nest);
  // Strided lanes each bring in a cache line, which the next block should still find there.
  const bool is_innermost = axis + 1 == nest.extents.size();
  uint32_t size = is_innermost ? kBlock : kBlock / 4;
  if (nest.IsReduced(axis)) {
    // A wider block costs less for each element, but more to combine at the end.
    if (nest.extents[axis] >= kMostSteps * size) size *= 2;
    size = PowerOfTwoFor(nest.extents[axis], 16, size);
  }
  return {.lane_axis = axis, .group_size = size, .team_size = size, .streams_large_arrays = true};
}

Schedule GpuTeams(const LoopNest& nest, const DeviceTraits& device) {
  const uint32_t group_size = GpuGroupSize(device);
  // Several loads in flight for each work-item are what saturate the memory system.
  Schedule schedule{.lane_axis = SharingAxis(nest, 4096).value_or(nest.extents.size() - 1),
                    .group_size = group_size,
                    .team_size = group_size,
                    .unroll = nest.cost <= kCostliestToUnroll && !HasLongSteps(nest) ? 4 : 1};
  const int64_t lanes = CeilDivide(nest.extents[schedule.lane_axis], schedule.unroll);
  if (nest.IsReduced(schedule.lane_axis)) {
    // Each team size compiles a separate kernel, so only a few are used.
    if (lanes < group_size) schedule.team_size = std::min(lanes < 8 ? 1U : 16U, group_size);
  } else if (nest.extents.size() > 1) {
    schedule.team_size = PowerOfTwoFor(lanes, 1, group_size);
    schedule.has_variable_teams = true;
  }
  return schedule;
}

// The register pressure of one element of a row: the most 32-bit registers that are live across a
// reduction.
int RegistersAcrossReductions(const LoopNest& nest) {
  const std::vector<RowTerm> terms = PlaceRowTerms(nest);
  std::vector<int> held;
  for (size_t t = 0; t < terms.size(); ++t) {
    if (!terms[t].is_element) continue;
    held.resize(std::max<size_t>(held.size(), terms[t].last_use));
    for (int sweep = terms[t].sweep; sweep < terms[t].last_use; ++sweep) {
      held[sweep] += std::max(ItemSize(nest.terms[t].dtype) / 4, 1);
    }
  }
  return held.empty() ? 1 : std::max(*std::ranges::max_element(held), 1);
}

// The allowed numbers of elements for each work-item. Each compiles a separate kernel, so there are
// few.
constexpr std::array kRowUnrolls = {1, 2, 4, 6, 8, 12, 16, 24, 32};

constexpr int kUsualUnroll = 8;

// One kernel for rows of all lengths, in place of the one that is `fitted` to this length. It pads
// rows further and guards every element, so it serves only while that costs less than a dispatch.
std::optional<Schedule> VariableRowTeams(const LoopNest& nest, const Schedule& fitted, int unroll) {
  constexpr int64_t kMostElements = int64_t{1} << 24;
  constexpr int64_t kMostPadding = int64_t{1} << 20;
  const int64_t length = nest.extents.back();
  const int64_t elements = ElementCount(nest.extents);
  const int64_t run_length = int64_t{ir::kLeastVariableTeam} * unroll;
  const int64_t runs = CeilDivide(length, run_length);
  const int64_t work_items = runs * ir::kLeastVariableTeam;
  if (elements > kMostElements || work_items > fitted.group_size || fitted.unroll > unroll ||
      elements / length * ((runs * run_length) - fitted.tile_size()) > kMostPadding) {
    return std::nullopt;
  }
  return Schedule{.lane_axis = fitted.lane_axis,
                  .group_size = fitted.group_size,
                  .team_size = std::bit_ceil(static_cast<uint32_t>(work_items)),
                  .has_variable_teams = true,
                  .unroll = unroll};
}

std::optional<Schedule> GpuRowTeams(const LoopNest& nest, const DeviceTraits& device) {
  constexpr int kMostRegisters = 64;
  constexpr int kMostInstructions = 4096;
  const int most = std::min(kMostRegisters / RegistersAcrossReductions(nest),
                            kMostInstructions / std::max(nest.cost, 1));
  // Without shuffles, a work-item may need this much local memory for reductions of all six types.
  constexpr int64_t kLocalBytes = 54;
  const int64_t most_items = std::min<int64_t>(512, device.max_local_memory_bytes / kLocalBytes);
  if (most == 0 || most_items < GpuGroupSize(device)) return std::nullopt;
  // Eight elements for each work-item amortise its part in the team's reductions. More than sixteen
  // take so many registers that occupancy suffers, so they are the last resort.
  const int64_t length = nest.extents.back();
  const uint32_t usual =
      PowerOfTwoFor(CeilDivide(length, std::min(most, kUsualUnroll)), 1, GpuGroupSize(device));
  const uint32_t team_size = PowerOfTwoFor(CeilDivide(length, std::min(most, 16)), usual,
                                           GpuGroupSize(device, most_items));
  const int* unroll = std::ranges::lower_bound(kRowUnrolls, CeilDivide(length, team_size));
  if (unroll == kRowUnrolls.end() || *unroll > most || team_size > length) return std::nullopt;
  const Schedule fitted{.lane_axis = nest.extents.size() - 1,
                        .group_size = std::max(team_size, GpuGroupSize(device)),
                        .team_size = team_size,
                        .unroll = *unroll,
                        .whole_points = unroll == kRowUnrolls.begin() ? 1 : *(unroll - 1)};
  return VariableRowTeams(nest, fitted, std::min(most, kUsualUnroll)).value_or(fitted);
}

// The axis other than the last along which a load is contiguous, if it is long enough.
std::optional<size_t> CrossAxisOf(const Term& term, const Dims& extents, int64_t shortest) {
  const Dims& strides = term.access.strides;
  if (term.kind != Term::Kind::kLoad || std::abs(strides.back()) < shortest) return std::nullopt;
  for (size_t axis = 0; axis + 1 < strides.size(); ++axis) {
    if (std::abs(strides[axis]) == 1 && extents[axis] >= shortest) return axis;
  }
  return std::nullopt;
}

// Larger squares make longer runs of memory, but give a work-item sixteen elements instead of four.
int64_t GpuSquareSize(const LoopNest& nest, size_t cross_axis) {
  const bool is_large = std::min(nest.extents.back(), nest.extents[cross_axis]) >= 512;
  return is_large && nest.cost <= kCostliestToUnroll / 16 ? 64 : 32;
}

// On the CPU a row is one block, which must be long enough to amortise the fixed cost of each
// instruction, unless the rows are too few for lanes across them to do any better.
bool HasHostRowsOf(const LoopNest& nest, int64_t shortest) {
  constexpr int64_t kFewRows = 8;
  const int64_t length = nest.extents.back();
  return length >= shortest || ElementCount(nest.extents) / length <= std::max(length, kFewRows);
}

constexpr int64_t kShortestHostRow = 32;

}  // namespace

bool HasLongSteps(const LoopNest& nest) {
  constexpr int kManyLoads = 16;
  return nest.reduction && std::ranges::count_if(nest.terms, &Term::reads_memory) >= kManyLoads;
}

Schedule LinearTeams(const LoopNest& nest, const DeviceTraits& device) {
  return device.is_host() ? HostTeams(nest) : GpuTeams(nest, device);
}

std::optional<Schedule> RowTeams(const LoopNest& nest, const DeviceTraits& device) {
  const size_t axis = nest.extents.size() - 1;
  const auto runs_along_rows = [&](const Access* access) {
    return access->storage < 0 || std::abs(access->strides[axis]) <= 1;
  };
  if (nest.reduced_axes != uint64_t{1} << axis ||
      !std::ranges::all_of(nest.Accesses(), runs_along_rows)) {
    return std::nullopt;
  }
  if (!device.is_host()) return GpuRowTeams(nest, device);
  // The values of a longer row would leave the second-level cache.
  constexpr uint32_t kLongest = 1 << 15;
  if (!HasHostRowsOf(nest, kShortestHostRow) || nest.extents[axis] > kLongest) return std::nullopt;
  const uint32_t size = PowerOfTwoFor(nest.extents[axis], 1024, kLongest);
  return Schedule{.lane_axis = axis,
                  .group_size = size,
                  .team_size = size,
                  .whole_points = 0,
                  .streams_large_arrays = true};
}

// Shorter rows pay only where the separate nests would do much arithmetic, as a softmax's do. The
// shortest must also be few, since maps over many rows pack them into blocks.
bool HostRowsPay(const LoopNest& nest) {
  constexpr int kCostlyNests = 32;
  constexpr int64_t kMostShortRows = 768;
  if (nest.cost < kCostlyNests) return HasHostRowsOf(nest, 64);
  const int64_t rows = ElementCount(nest.extents) / nest.extents.back();
  return HasHostRowsOf(nest, rows <= kMostShortRows ? kShortestHostRow : 48);
}

std::optional<Schedule> SquareTiles(const LoopNest& nest, const DeviceTraits& device) {
  const bool on_host = device.is_host();
  const int64_t shortest = on_host ? 64 : 16;
  if (nest.reduction || nest.stores[0].offset_term >= 0 || nest.extents.back() < shortest ||
      (!on_host && nest.cost > kCostliestToUnroll)) {
    return std::nullopt;
  }
  Schedule schedule{.lane_axis = nest.extents.size() - 1, .streams_large_arrays = on_host};
  int64_t element_bytes = 0;
  for (int t = 0; t < std::ssize(nest.terms); ++t) {
    const std::optional<size_t> axis = CrossAxisOf(nest.terms[t], nest.extents, shortest);
    if (!axis || axis != schedule.cross_axis.value_or(*axis)) continue;
    schedule.cross_axis = axis;
    schedule.crosswise_terms.push_back(t);
    element_bytes += ItemSize(nest.terms[t].dtype);
  }
  if (!schedule.cross_axis) return std::nullopt;

  // The CPU keeps its tiles in the second-level cache. Padding spreads a column over that cache's
  // sets, and over a GPU's banks.
  const int64_t room = on_host ? 300 << 10 : device.max_local_memory_bytes;
  const int64_t padding = on_host ? 16 : 1;
  const auto fits = [&](int64_t size) { return size * (size + padding) * element_bytes <= room; };
  int64_t size = on_host ? 256 : GpuSquareSize(nest, *schedule.cross_axis);
  while (size > shortest && !fits(size)) size /= 2;
  schedule.square_size = size;
  schedule.square_pitch = size + padding;
  schedule.group_size = schedule.team_size = on_host ? size : GpuGroupSize(device);
  if (!fits(size) || schedule.group_size < size) return std::nullopt;
  return schedule;
}

}  // namespace sw
