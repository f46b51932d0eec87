#include "core/compiler/schedule/schedule.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/indexes.h"
#include "core/compiler/schedule/shapes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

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
  return nest.reduced_axes == uint64_t{1} << schedule.lane_axis && nest.position_term < 0 &&
         nest.cost <= kCostliestBoundByMemory && schedule.steps / schedule.chunks >= kMostSteps / 4;
}

DType IndexType(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages) {
  int64_t largest = std::max({schedule.teams, schedule.steps + schedule.chunks, nest.divisor,
                              *std::ranges::max_element(nest.extents)});
  for (const Access* access : nest.Accesses()) {
    // A position has no storage, and a guarded access may lie outside its own.
    const Reach reach = ReachOf(nest.extents, access->strides);
    largest = std::max({largest, access->offset + reach.highest, -(access->offset + reach.lowest)});
    if (access->storage < 0) continue;
    largest = std::max(largest, IndexCount(storages[access->storage], access->dtype));
  }
  return IndexTypeFor(largest);
}

}  // namespace

RowFit FitRows(LoopNest nest, const DeviceTraits& device) {
  Simplify(nest);
  if (!RowTeams(nest, device)) return RowFit::kImpossible;
  return !device.is_host() || HostRowsPay(nest) ? RowFit::kFaster : RowFit::kSlower;
}

Schedule ScheduleNest(const LoopNest& nest, std::span<const Storage> storages,
                      const DeviceTraits& device) {
  // Only broadcasting gets this far. It would take years, and the counts below would overflow.
  if (ElementCount(nest.extents) > int64_t{1} << 56) {
    Fail(SW_UNSUPPORTED, "a kernel over ", ElementCount(nest.extents),
         " elements exceeds the limit of 2^56");
  }
  const bool on_host = device.is_host();
  const std::optional<Schedule> special =
      nest.has_rows() ? RowTeams(nest, device) : SquareTiles(nest, device);
  Schedule schedule = special ? *special : LinearTeams(nest, device);
  schedule.counts = nest.extents;
  int64_t& tiles = schedule.counts[schedule.lane_axis];
  tiles = CeilDivide(tiles, schedule.tile_size());
  if (schedule.packed_rows > 0) schedule.counts.back() = 1;
  if (const std::optional<size_t> axis = schedule.cross_axis) {
    schedule.counts[*axis] = CeilDivide(nest.extents[*axis], schedule.square_size);
  }
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    (nest.IsReduced(axis) ? schedule.steps : schedule.teams) *= schedule.counts[axis];
  }
  schedule.chunks = ChunkCount(nest, schedule, on_host);
  // With more axes the constants would soon be too many to pass with the dispatch.
  schedule.multiplies_to_divide = !on_host && device.int64 && nest.extents.size() <= 3;
  schedule.interleaves_chunks = !on_host;
  if (!on_host) schedule.flushing = {!device.float32_subnormals, !device.float64_subnormals};
  if (on_host && IsOneLongRead(nest, schedule)) {
    // One sequential stream cannot saturate a core's memory bandwidth. With two, the hardware
    // prefetcher does better without our streaming hints.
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
  LoopNest rest{.ops = {"partial results"},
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
  // Partial results are laid out so that neighbouring work-items write adjacent elements.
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

std::string ToText(const Schedule& schedule) {
  std::string text =
      absl::StrCat(schedule.group_count(), " x ", schedule.group_size, " work-items, in teams of ",
                   schedule.team_size, " along i", schedule.lane_axis);
  const auto add = [&](bool applies, const auto&... words) {
    if (applies) absl::StrAppend(&text, ", ", words...);
  };
  add(schedule.unroll > 1, "unrolled ", schedule.unroll, " times");
  add(schedule.packed_rows > 0, schedule.packed_rows, " rows in a tile");
  add(schedule.cross_axis.has_value(), "transposed in tiles of ", schedule.square_size);
  add(schedule.steps > 1, schedule.steps, " steps");
  add(schedule.chunks > 1, "split into ", schedule.chunks, " chunks");
  return text + "\n";
}

}  // namespace sw
