#include "core/compiler/schedule.h"

#include <algorithm>
#include <bit>

#include "core/base/error.h"
#include "core/compiler/conversion.h"
#include "core/compiler/dispatch_writer.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// No accumulator takes more values than this in turn, which bounds rounding errors and keeps loops
// within what old software rasterisers allow.
constexpr int64_t kMostSteps = 128;

uint32_t PowerOfTwoFor(int64_t count, uint32_t least, uint32_t most) {
  return std::max(std::bit_ceil(static_cast<uint32_t>(std::min<int64_t>(count, most))), least);
}

// On the CPU each instruction has a fixed cost for each block, so lanes go along a long axis even
// where that means strided access.
size_t HostLaneAxis(const LoopNest& nest) {
  const size_t innermost = nest.extents.size() - 1;
  if (nest.extents[innermost] >= (nest.IsReduced(innermost) ? 64 : 32)) return innermost;
  for (size_t axis = innermost; axis-- > 0;) {
    if (nest.extents[axis] >= 128) return axis;
  }
  return std::ranges::max_element(nest.extents) - nest.extents.begin();
}

Schedule HostTeams(const LoopNest& nest) {
  const size_t axis = HostLaneAxis(nest);
  // Strided lanes each bring in a cache line, which the next block should still find there.
  const bool is_innermost = axis + 1 == nest.extents.size();
  uint32_t size = is_innermost ? 1024 : 256;
  if (nest.IsReduced(axis)) {
    // A wider block costs less for each element, but more to combine at the end.
    if (nest.extents[axis] >= kMostSteps * size) size *= 2;
    size = PowerOfTwoFor(nest.extents[axis], 16, size);
  }
  return {.lane_axis = axis, .group_size = size, .team_size = size, .streams_large_arrays = true};
}

Schedule GpuTeams(const LoopNest& nest, const DeviceTraits& device) {
  constexpr int kCostliestToUnroll = 400;
  const auto group_size =
      std::bit_floor(static_cast<uint32_t>(std::min<int64_t>(256, device.max_workgroup_size)));
  // Several loads in flight for each work-item are what saturate the memory system.
  Schedule schedule{.lane_axis = nest.extents.size() - 1,
                    .group_size = group_size,
                    .team_size = group_size,
                    .unroll = nest.cost <= kCostliestToUnroll ? 4 : 1};
  const int64_t lanes = CeilDivide(nest.extents.back(), schedule.unroll);
  if (nest.IsReduced(schedule.lane_axis)) {
    // Each size here is a kernel of its own, so there are few.
    if (lanes < group_size) schedule.team_size = std::min(lanes < 8 ? 1U : 16U, group_size);
  } else if (nest.extents.size() > 1) {
    schedule.team_size = PowerOfTwoFor(lanes, 1, group_size);
    schedule.has_variable_teams = true;
  }
  return schedule;
}

// Cuts a reduction until it fills the device, as long as each chunk is worth its start.
int64_t ChunkCount(const Schedule& schedule, bool on_host) {
  const int64_t wanted_items = on_host ? 64 * int64_t{schedule.group_size} : int64_t{1} << 18;
  constexpr int64_t kFewestSteps = 16;
  const int64_t for_speed =
      std::min(wanted_items / schedule.team_size / schedule.teams, schedule.steps / kFewestSteps);
  const int64_t chunks = std::max(for_speed, CeilDivide(schedule.steps, kMostSteps));
  return CeilDivide(schedule.steps, CeilDivide(schedule.steps, chunks));  // so that none is empty
}

// Whether each team reduces a long run of elements with hardly any work on each.
bool IsOneLongRead(const LoopNest& nest, const Schedule& schedule) {
  constexpr int kCostliestBoundByMemory = 2;
  return nest.reduced_axes == uint64_t{1} << schedule.lane_axis && nest.position_term < 0 &&
         nest.cost <= kCostliestBoundByMemory && schedule.steps / schedule.chunks >= kMostSteps / 4;
}

DType IndexType(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages) {
  int64_t largest = std::max({schedule.teams, schedule.steps + schedule.chunks, nest.divisor,
                              *std::ranges::max_element(nest.extents)});
  for (const Access* access : nest.Accesses()) {
    if (access->storage < 0) {
      largest = std::max(largest, access->offset + ReachOf(nest.extents, access->strides).highest);
      continue;
    }
    largest = std::max(largest, IndexCount(storages[access->storage], access->dtype));
  }
  return IndexTypeFor(largest);
}

}  // namespace

Schedule ScheduleNest(const LoopNest& nest, std::span<const Storage> storages,
                      const DeviceTraits& device) {
  // Only broadcasting gets this far. It would take years, and the counts below would overflow.
  if (ElementCount(nest.extents) > int64_t{1} << 56) {
    Fail(SW_UNSUPPORTED, "a kernel over ", ElementCount(nest.extents),
         " elements exceeds the limit of 2^56");
  }
  const bool on_host = device.is_host();
  Schedule schedule = on_host ? HostTeams(nest) : GpuTeams(nest, device);
  schedule.counts = nest.extents;
  int64_t& tiles = schedule.counts[schedule.lane_axis];
  tiles = CeilDivide(tiles, schedule.tile_size());
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    (nest.IsReduced(axis) ? schedule.steps : schedule.teams) *= schedule.counts[axis];
  }
  schedule.chunks = ChunkCount(schedule, on_host);
  schedule.interleaves_chunks = !on_host;
  if (on_host && IsOneLongRead(nest, schedule)) {
    // One sequential stream cannot saturate a core's way to memory. The CPU prefetches two better
    // by itself than with our help.
    schedule.strands = 2;
    schedule.streams_large_arrays = false;
  }
  schedule.teams *= schedule.chunks;
  schedule.index_type = IndexType(nest, schedule, storages);
  // Partial results add one more array, with an element for each output of each chunk.
  if (schedule.chunks > 1 && schedule.teams > (int64_t{1} << 29) / schedule.tile_size()) {
    schedule.index_type = DType::kInt64;
  }
  return schedule;
}

LoopNest SplitReduction(LoopNest& nest, const Schedule& schedule, Graph& graph) {
  const size_t rank = nest.extents.size();
  LoopNest rest{.name = nest.name + " (combining)",
                .cost = 1,
                .reduction = nest.reduction,
                .reduced_axes = uint64_t{1} << rank,
                .divisor = nest.divisor};
  Dims order;
  for (size_t axis = 0; axis < rank; ++axis) {
    rest.extents.push_back(nest.IsReduced(axis) ? 1 : nest.extents[axis]);
    order.push_back(static_cast<int64_t>(axis));
  }
  rest.extents.push_back(schedule.chunks);
  // Partial results lie so that neighbouring work-items write neighbours.
  order.insert(nest.IsReduced(schedule.lane_axis) ? order.end() : order.begin(),
               static_cast<int64_t>(rank));
  Layout layout = Layout::Dense(rest.extents, order);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (nest.IsReduced(axis)) layout.strides[axis] = 0;
  }

  Store final_store = nest.stores.front();
  final_store.access.strides.push_back(0);
  nest.stores.clear();
  if (nest.reduction) nest.reduction->averages = false;
  const auto pass_on = [&](int term, DType dtype) {
    const Access partials{graph.Temporary(dtype, layout).storage, dtype, 0, layout.strides};
    nest.stores.push_back({partials, term});
    return final_store.term = rest.AddLoad(partials);
  };
  rest.reduced_term =
      pass_on(nest.reduced_term, AccumulatorType(nest.terms[nest.reduced_term].dtype));
  if (nest.position_term >= 0)
    rest.position_term = pass_on(nest.position_term, schedule.index_type);
  rest.stores = {final_store};
  return rest;
}

}  // namespace sw
