#include "core/compiler/schedule/inner_loops.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/compiler/fusion/mapping.h"
#include "core/compiler/schedule/reduction_shapes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

static_assert(kMostInnerIterations == kInnerBlock * kMostSteps);

// So few loads cost less than a reduction across a team, whatever their strides.
constexpr int64_t kFewIterations = 8;

constexpr int64_t kMostUnrolledCost = 1024;

// Unrolling a loop completely makes its indexes constants, so a GPU keeps hoisted loads in
// registers. On the CPU it only serves to turn short strides into shuffles.
bool IsCompletelyUnrolled(const InnerLoop& loop, bool on_host) {
  return loop.extent <= (on_host ? 4 : 128) && loop.extent * loop.cost <= kMostUnrolledCost;
}

bool AreCompletelyUnrolled(const LoopNest& nest, uint64_t axes, bool on_host) {
  for (size_t loop = 0; loop < nest.inner_loops.size(); ++loop) {
    const bool is_among = (axes & InnerAxis(loop)) != 0;
    if (is_among && !IsCompletelyUnrolled(nest.inner_loops[loop], on_host)) return false;
  }
  return true;
}

// Whether a term is a load in one inner loop, and is the same in every step of a reduction.
bool IsInvariantLoad(const LoopNest& nest, const Term& term) {
  const uint64_t axes = term.access.VaryingAxes();
  return nest.kind == LoopNest::Kind::kReduction && term.kind == Term::Kind::kLoad &&
         term.dtype != DType::kBool && std::has_single_bit(axes & kInnerAxes) &&
         (axes & nest.reduced_axes) == 0;
}

int64_t BytesInInnerLoops(const LoopNest& nest, const Term& load) {
  return nest.InnerIterations(load.access.VaryingAxes()) * ItemSize(load.dtype);
}

// The distance between the elements that neighbouring lanes access. Packed rows have none if the
// access skips between them.
std::optional<int64_t> LaneStride(const Access& access, const LoopNest& nest,
                                  const Schedule& schedule) {
  if (schedule.packed_rows == 0) return std::abs(access.strides[schedule.lane_axis]);
  if (!RunsThroughRows(access, nest.extents)) return std::nullopt;
  return std::abs(access.strides.back());
}

std::vector<int> HoistedLoads(const LoopNest& nest, const Schedule& schedule, bool on_host) {
  std::vector<int> loads;
  if (nest.is_map() || nest.IsReduced(schedule.lane_axis)) return loads;
  const std::vector<bool> is_reduced = nest.ReducedTerms();
  int64_t room = on_host ? 8192 : 512;
  for (int t = 0; t < std::ssize(nest.terms); ++t) {
    const Term& term = nest.terms[t];
    if (!is_reduced[t] || !IsInvariantLoad(nest, term) || BytesInInnerLoops(nest, term) > room) {
      continue;
    }
    const bool gains_registers =
        !on_host && AreCompletelyUnrolled(nest, term.access.VaryingAxes(), on_host);
    if (std::abs(term.access.strides[schedule.lane_axis]) <= 1 && !gains_registers) continue;
    room -= BytesInInnerLoops(nest, term);
    loads.push_back(t);
  }
  return loads;
}

// How often the nest reads each element of an access.
double UsesOf(const Access& access, const LoopNest& nest) {
  const uint64_t axes = access.VaryingAxes();
  const auto in_inner_loops = static_cast<double>(nest.InnerIterations(axes));
  double addressed = in_inner_loops;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    if (((axes >> axis) & 1) != 0) addressed *= static_cast<double>(nest.extents[axis]);
  }
  // The windows of a sliding sum overlap, and so hold fewer elements than they address.
  const Reach reach = nest.WholeReachOf(access);
  const double distinct =
      std::min(addressed, static_cast<double>(reach.highest - reach.lowest + 1));
  return in_inner_loops * static_cast<double>(ElementCount(nest.extents)) / distinct;
}

// Whether a load in an inner loop is strided across the lanes, and so often repeated that a copy in
// their order pays.
bool IsWorthPacking(int load, const LoopNest& nest, const Schedule& schedule, bool on_host) {
  constexpr int64_t kFewestRepeats = 16;
  const int64_t fewest_loads = int64_t{1} << (on_host ? 13 : 22);
  const Term& term = nest.terms[load];
  if (term.kind != Term::Kind::kLoad || term.access.inner_strides.empty() ||
      schedule.packed_rows > 0 || std::abs(term.access.strides[schedule.lane_axis]) <= 4 ||
      std::ranges::count(schedule.hoisted_loads, load) > 0) {
    return false;
  }
  int64_t repeats = 1;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    if (term.access.strides[axis] == 0) repeats *= nest.extents[axis];
  }
  // A copy of overlapping windows would be larger than their array.
  const int64_t iterations = nest.InnerIterations(term.access.VaryingAxes());
  const Reach reach = nest.WholeReachOf(term.access);
  const int64_t points = ElementCount(nest.extents);
  return repeats >= kFewestRepeats && points >= fewest_loads / iterations &&
         points / repeats <= (reach.highest - reach.lowest + 1) / iterations &&
         !IsInvariantLoad(nest, term);
}

// Returns the nest that copies the accessed elements, and turns the access into one of the copy.
LoopNest Pack(Access& access, const LoopNest& nest, size_t lane_axis, Graph& graph) {
  const size_t rank = nest.extents.size();
  LoopNest copy{.ops = {"packing"}, .extents = nest.extents};
  Access source{access.storage, access.dtype, access.offset, access.strides};
  for (size_t loop = 0; loop < access.inner_strides.size(); ++loop) {
    copy.extents.push_back(nest.inner_loops[loop].extent);
    source.strides.push_back(access.inner_strides[loop]);
  }
  Dims order;
  for (size_t axis = 0; axis < copy.extents.size(); ++axis) {
    if (source.strides[axis] == 0) copy.extents[axis] = 1;
    if (axis != lane_axis) order.push_back(static_cast<int64_t>(axis));
  }
  order.push_back(static_cast<int64_t>(lane_axis));
  const Tensor packed = graph.Temporary(access.dtype, Layout::Dense(copy.extents, order));
  const Access target = Mapping::Identity(copy.extents).Locate(packed);
  copy.stores.push_back({target, copy.AddLoad(source)});
  const auto* inner = target.strides.begin() + rank;
  access = {packed.storage,
            access.dtype,
            0,
            {target.strides.begin(), inner},
            {inner, target.strides.end()}};
  return copy;
}

// Whether the nest has the iterations to fill a device, or so little work that a further kernel
// would cost more than idle lanes do.
bool IsWideEnough(const LoopNest& nest, const Schedule& schedule, int64_t longest, bool on_host) {
  if (!on_host) return longest <= 64 || ElementCount(nest.extents) >= int64_t{1} << 16;
  constexpr int64_t kLittleWork = 2048;
  return schedule.packed_rows > 0 || nest.extents[schedule.lane_axis] >= 16 ||
         ElementCount(nest.extents) <= kLittleWork / std::max(nest.cost, 1);
}

}  // namespace

bool FitsOneWorkItem(const LoopNest& reduction) {
  const Term& result = reduction.terms[reduction.stores[0].term];
  // A nest with long inner loops of its own may be hoisting loads out of them.
  const int64_t most = reduction.inner_loops.empty() ? kMostInnerIterations : 64;
  if (reduction.inner_loops.size() > 4) return false;
  if (reduction.is_map()) return true;
  if (result.reduction.finds_position || reduction.reduced_axes == 0 ||
      result.count > most / reduction.InnerIterations(kInnerAxes)) {
    return false;
  }
  // Only the innermost loop takes blocks of elements.
  const auto innermost = static_cast<size_t>(std::bit_width(reduction.reduced_axes) - 1);
  for (size_t axis = 0; axis < innermost; ++axis) {
    if (reduction.IsReduced(axis) && reduction.extents[axis] > kMostSteps) return false;
  }
  return true;
}

bool InnerLoopsPay(LoopNest nest, const DeviceTraits& device) {
  int64_t longest = 1;
  for (const Term& term : nest.terms) {
    longest = std::max(longest, nest.InnerIterations(term.access.VaryingAxes() | term.inner_axes));
  }
  if (longest <= kFewIterations) return true;
  const bool on_host = device.is_host();
  Simplify(nest);
  Schedule schedule = ChooseTeams(nest, device);
  if (!IsWideEnough(nest, schedule, longest, on_host)) return false;
  schedule.hoisted_loads = HoistedLoads(nest, schedule, on_host);
  const std::vector<uint64_t> varying = nest.VaryingAxes();
  // Each iteration of a load that is not reused is a stream of its own through memory.
  const int64_t most_streams = on_host ? 16 : 64;
  for (int t = 0; t < std::ssize(nest.terms); ++t) {
    const Term& term = nest.terms[t];
    const int64_t iterations = nest.InnerIterations(varying[t]);
    if (!term.reads_memory() || iterations <= kFewIterations) continue;
    const bool is_reused = UsesOf(term.access, nest) >= 4;  // so that most loads hit a cache
    const bool is_cheap = LaneStride(term.access, nest, schedule).value_or(2) <= 1 ||
                          std::ranges::count(schedule.hoisted_loads, t) > 0 ||
                          IsWorthPacking(t, nest, schedule, on_host);
    // A GPU's cache makes up for strided lanes, while it holds the lines that they all read.
    const bool pays = is_cheap ? is_reused || iterations <= most_streams
                               : is_reused && !on_host && iterations <= most_streams;
    if (!pays) return false;
  }
  return true;
}

bool InnerLoopsFit(const LoopNest& nest, const DeviceTraits& device) {
  if (device.is_host()) return true;
  int64_t unrolled_cost = 0;
  int loops_left = 0;
  for (const InnerLoop& loop : nest.inner_loops) {
    if (IsCompletelyUnrolled(loop, /*on_host=*/false)) {
      unrolled_cost += loop.extent * loop.cost;
    } else {
      ++loops_left;
    }
  }
  return unrolled_cost <= kMostUnrolledCost && loops_left <= 1;
}

void ScheduleInnerLoops(const LoopNest& nest, const DeviceTraits& device, Schedule& schedule) {
  if (nest.inner_loops.empty()) return;
  constexpr int kCostliestInBlocks = 16;
  const bool on_host = device.is_host();
  for (const InnerLoop& loop : nest.inner_loops) {
    const bool takes_blocks =
        loop.extent > kMostSteps || (loop.cost <= kCostliestInBlocks && loop.extent >= kInnerBlock);
    schedule.inner_loops.push_back(IsCompletelyUnrolled(loop, on_host)
                                       ? InnerSchedule{static_cast<int>(loop.extent), true}
                                       : InnerSchedule{takes_blocks ? kInnerBlock : 1});
  }
  schedule.hoisted_loads = HoistedLoads(nest, schedule, on_host);
  for (const int t : schedule.hoisted_loads) {
    const size_t loop = nest.terms[t].access.inner_strides.size() - 1;
    const auto extent = static_cast<uint32_t>(nest.inner_loops[loop].extent);
    InnerSchedule& inner = schedule.inner_loops[loop];
    if (!inner.is_complete) inner.capacity = static_cast<int>(std::bit_ceil(extent));
  }
}

std::vector<LoopNest> PackOperands(LoopNest& nest, const Schedule& schedule, Graph& graph) {
  std::vector<LoopNest> copies;
  for (int t = 0; !nest.inner_loops.empty() && t < std::ssize(nest.terms); ++t) {
    if (IsWorthPacking(t, nest, schedule, graph.device().is_host())) {
      copies.push_back(Pack(nest.terms[t].access, nest, schedule.lane_axis, graph));
    }
  }
  return copies;
}

bool HasLongInnerLoops(const LoopNest& nest) {
  return !AreCompletelyUnrolled(nest, kInnerAxes, /*on_host=*/false);
}

bool HasLongSteps(const LoopNest& nest) {
  constexpr int64_t kManyLoads = 16;
  int64_t loads = 0;
  for (const Term& term : nest.terms) {
    if (term.reads_memory()) loads += nest.InnerIterations(term.access.VaryingAxes());
  }
  return loads >= kManyLoads;
}

uint32_t MostHostLanes(const LoopNest& nest) {
  constexpr int64_t kCacheBytes = 32 << 10;
  constexpr int64_t kFewestLanes = 64;
  int64_t bytes = 1;
  for (const Term& term : nest.terms) {
    if (IsInvariantLoad(nest, term)) bytes += BytesInInnerLoops(nest, term);
  }
  return std::bit_floor(static_cast<uint32_t>(std::max(kCacheBytes / bytes, kFewestLanes)));
}

}  // namespace sw
