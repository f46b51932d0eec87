#include "core/compiler/schedule/row_shapes.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/compiler/graph/indexes.h"
#include "core/compiler/ir/lower_teams.h"
#include "core/compiler/schedule/row_terms.h"
#include "core/compiler/schedule/shapes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// The register pressure of one element of a row: the most 32-bit registers that are live across a
// reduction.
int RegistersAcrossReductions(const LoopNest& nest) {
  const std::vector<RowTerm> terms = PlaceRowTerms(nest);
  std::vector<int> held;
  for (size_t t = 0; t < terms.size(); ++t) {
    if (!terms[t].is_element || terms[t].is_inner) continue;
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
  const int64_t most_items = std::min<int64_t>(512, MostReducingItems(device));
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

std::optional<Schedule> HostRowTeams(const LoopNest& nest) {
  // Shorter rows leave most of a vector empty, unless they are too few to fill one in any way.
  constexpr int64_t kShortest = 8;
  // The values of a longer row would leave the second-level cache.
  constexpr uint32_t kLongest = 1 << 15;
  const int64_t length = nest.extents.back();
  const int64_t rows = ElementCount(nest.extents) / length;
  if (length > kLongest || (length < kShortest && rows > 16)) return std::nullopt;
  // A team of one strip can hold a row of a few strips in registers. Each number of strips is
  // another kernel, which only a large array repays.
  constexpr int64_t kFewestForSeveralStrips = int64_t{1} << 20;
  const int64_t strips = rows * length < kFewestForSeveralStrips
                             ? 1
                             : std::max(4 / RegistersAcrossReductions(nest), 1);
  const bool is_fitted = length <= strips * kHostStrip && rows * length >= kFewestForOwnKernel;
  const uint32_t size =
      is_fitted ? PowerOfTwoFor(length, 16, kHostStrip) : PowerOfTwoFor(length, 1024, kLongest);
  const auto unroll = static_cast<int>(CeilDivide(length, size));
  return Schedule{.lane_axis = nest.extents.size() - 1,
                  .group_size = size,
                  .team_size = size,
                  .unroll = unroll,
                  .whole_points = unroll - 1,
                  .streams_large_arrays = true};
}

}  // namespace

std::optional<Schedule> RowTeams(const LoopNest& nest, const DeviceTraits& device) {
  const size_t axis = nest.extents.size() - 1;
  const auto runs_along_rows = [&](const Access* access) {
    return access->storage < 0 || std::abs(access->strides[axis]) <= 1;
  };
  const auto finds_position = [](const Term& term) { return term.reduction.finds_position; };
  if (nest.reduced_axes != uint64_t{1} << axis || std::ranges::any_of(nest.terms, finds_position) ||
      !std::ranges::all_of(nest.Accesses(), runs_along_rows)) {
    return std::nullopt;
  }
  std::optional<Schedule> schedule =
      device.is_host() ? HostRowTeams(nest) : GpuRowTeams(nest, device);
  if (schedule) schedule->holds_rows = true;
  return schedule;
}

int64_t MostReducingItems(const DeviceTraits& device) {
  // Without shuffles, a work-item may need this much local memory for reductions of all six types.
  constexpr int64_t kLocalBytes = 54;
  return device.max_local_memory_bytes / kLocalBytes;
}

}  // namespace sw
