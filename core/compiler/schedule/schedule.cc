#include "core/compiler/schedule/schedule.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/compiler/graph/indexes.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/compiler/schedule/reduction_shapes.h"
#include "core/compiler/schedule/shapes.h"
#include "core/compiler/schedule/vectors.h"
#include "core/device/traits.h"

namespace sw {

DType IndexTypeOf(const LoopNest& nest, const Schedule& schedule,
                  std::span<const Storage> storages) {
  int64_t largest = std::max(
      {schedule.teams, schedule.steps + schedule.chunks, *std::ranges::max_element(nest.extents)});
  for (const Term& term : nest.terms) largest = std::max(largest, term.count);
  for (const Access* access : nest.Accesses()) {
    // A position has no storage, and a guarded access may lie outside its own.
    const Reach reach = nest.WholeReachOf(*access);
    largest = std::max({largest, access->offset + reach.highest, -(access->offset + reach.lowest)});
    if (access->storage < 0) continue;
    largest = std::max(largest, IndexCount(storages[access->storage], access->dtype));
  }
  return IndexTypeFor(largest);
}

Schedule ChooseTeams(const LoopNest& nest, const DeviceTraits& device) {
  if (!nest.is_map()) return ReductionTeams(nest, device);
  const std::optional<Schedule> squares =
      nest.inner_loops.empty() ? SquareTiles(nest, device) : std::nullopt;
  return squares ? *squares : LinearTeams(nest, device);
}

Schedule ScheduleNest(LoopNest& nest, std::span<const Storage> storages,
                      const DeviceTraits& device) {
  // Only broadcasting gets this far. It would take years, and the counts below would overflow.
  if (ElementCount(nest.extents) > int64_t{1} << 56) {
    Fail(SW_UNSUPPORTED, "a kernel over ", ElementCount(nest.extents),
         " elements exceeds the limit of 2^56");
  }
  const bool on_host = device.is_host();
  Schedule schedule = ChooseTeams(nest, device);
  schedule.is_on_host = on_host;
  if (!on_host) WidenToVectors(nest, storages, device, schedule);
  ScheduleInnerLoops(nest, device, schedule);
  schedule.counts = nest.extents;
  int64_t& tiles = schedule.counts[schedule.lane_axis];
  tiles = CeilDivide(tiles, schedule.tile_size());
  if (schedule.packed_rows > 0 || schedule.unrolled_row > 0) schedule.counts.back() = 1;
  for (size_t axis = 0; axis < schedule.block.size(); ++axis) {
    schedule.counts[axis] = CeilDivide(nest.extents[axis], schedule.block[axis]);
  }
  if (const std::optional<size_t> axis = schedule.cross_axis) {
    schedule.counts[*axis] = CeilDivide(nest.extents[*axis], schedule.square_size);
  }
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    (nest.IsReduced(axis) ? schedule.steps : schedule.teams) *= schedule.counts[axis];
  }
  if (!nest.is_map()) ScheduleSteps(nest, device, schedule);
  // With more axes the constants would soon be too many to pass with the dispatch.
  schedule.multiplies_to_divide = !on_host && device.int64 && nest.extents.size() <= 3;
  if (!on_host) schedule.flushing = {!device.float32_subnormals, !device.float64_subnormals};
  schedule.teams *= schedule.chunks;
  schedule.index_type = IndexTypeOf(nest, schedule, storages);
  // Partial results add one more array, with an element for each output of each chunk.
  if (schedule.chunks > 1 && schedule.teams > (int64_t{1} << 29) / schedule.tile_size()) {
    schedule.index_type = DType::kInt64;
  }
  return schedule;
}

std::string ToText(const Schedule& schedule) {
  std::string text =
      absl::StrCat(schedule.group_count(), " x ", schedule.group_size, " work-items, in teams of ",
                   schedule.team_size, " along i", schedule.lane_axis);
  const auto add = [&](bool applies, const auto&... words) {
    if (applies) absl::StrAppend(&text, ", ", words...);
  };
  add(schedule.unroll > 1, "unrolled ", schedule.unroll, " times");
  add(schedule.run > 1, "in vectors of ", schedule.run);
  add(schedule.packed_rows > 0, schedule.packed_rows, " rows in a tile");
  add(ElementCount(schedule.block) > 1, "in blocks of ", absl::StrJoin(schedule.block, " x "));
  add(schedule.unrolled_row > 0, "with rows unrolled");
  add(schedule.cross_axis.has_value(), "transposed in tiles of ", schedule.square_size);
  add(schedule.steps > 1, schedule.steps, " steps");
  add(schedule.chunks > 1, "split into ", schedule.chunks, " chunks");
  add(schedule.accumulates_blocks, "accumulated in blocks");
  add(schedule.exits_early, "until the first hit");
  add(!schedule.hoisted_loads.empty(), "with invariant loads hoisted");
  return text + "\n";
}

}  // namespace sw
