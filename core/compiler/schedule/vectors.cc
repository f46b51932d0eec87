#include "core/compiler/schedule/vectors.h"

#include <algorithm>
#include <bit>

#include "core/compiler/ir/vectors.h"
#include "core/compiler/schedule/shapes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

constexpr int kWordBytes = 4;

// The run that makes the widest elements along the axis one vector, or 1 if it would not pay.
int RunAlong(const LoopNest& nest, size_t axis) {
  // A smaller nest takes little longer than its launch, and repays no further kernel.
  constexpr int64_t kFewestElements = int64_t{1} << 21;
  constexpr int kMostInstructions = 2048;
  constexpr int kMostAccumulators = 64;
  if (ElementCount(nest.extents) < kFewestElements || !nest.inner_loops.empty()) return 1;
  int narrowest = ir::kVectorBytes;
  int widest = 1;
  const auto note = [&](const Access& access) {
    if (access.strides[axis] == 0) return;
    narrowest = std::min(narrowest, ItemSize(access.dtype));
    widest = std::max(widest, ItemSize(access.dtype));
  };
  const std::vector<bool> is_reduced = nest.ReducedTerms();
  for (size_t t = 0; t < nest.terms.size(); ++t) {
    if (nest.terms[t].reads_memory() && (nest.is_map() || is_reduced[t]))
      note(nest.terms[t].access);
  }
  if (nest.is_map()) std::ranges::for_each(nest.stores, note, &Store::access);
  int run = ir::kVectorBytes / widest;
  const auto sums = static_cast<int>(nest.Reductions().size());
  while (run * nest.cost > kMostInstructions || run * sums > kMostAccumulators) run /= 2;
  return narrowest < kWordBytes && run * narrowest >= kWordBytes ? run : 1;
}

}  // namespace

bool SuitsVectors(const Access& access, size_t axis, int run, std::span<const Storage> storages) {
  const int size = ItemSize(access.dtype);
  if (size > kWordBytes || run * size < kWordBytes || !storages[access.storage].is_vector_aligned) {
    return false;
  }
  const int unit = std::min(run, ir::kVectorBytes / size);
  for (size_t other = 0; other < access.strides.size(); ++other) {
    const int64_t stride = access.strides[other];
    if (other == axis ? stride != 1 : stride % unit != 0) return false;
  }
  return access.offset % unit == 0 && access.inner_strides.empty();
}

bool TryVectorLoads(LoopNest& nest, const std::vector<bool>& is_chosen, size_t axis, int run,
                    std::span<const Storage> storages) {
  const std::vector<uint64_t> varying = nest.VaryingAxes();
  const auto varies = [&](int t) { return t >= 0 && ((varying[t] >> axis) & 1) != 0; };
  std::vector<Term*> loads;
  for (int t = 0; t < std::ssize(nest.terms); ++t) {
    Term& term = nest.terms[t];
    if (!is_chosen[t] || !term.reads_memory() || !varies(t)) continue;
    if (term.kind == Term::Kind::kGather || varies(term.inputs[0]) ||
        !SuitsVectors(term.access, axis, run, storages)) {
      return false;
    }
    loads.push_back(&term);
  }
  for (Term* load : loads) load->run = run;
  return true;
}

bool TryVectorStores(LoopNest& nest, size_t axis, int run, std::span<const Storage> storages) {
  const auto suits = [&](const Store& store) {
    return store.offset_term < 0 && SuitsVectors(store.access, axis, run, storages);
  };
  if (!std::ranges::all_of(nest.stores, suits)) return false;
  for (Store& store : nest.stores) store.run = run;
  return true;
}

void WidenToVectors(LoopNest& nest, std::span<const Storage> storages, const DeviceTraits& device,
                    Schedule& schedule) {
  const size_t axis = schedule.lane_axis;
  if (schedule.holds_rows || schedule.cross_axis) return;
  const int run = RunAlong(nest, axis);
  if (run == 1 || nest.extents[axis] % run != 0) return;
  LoopNest marked = nest;
  const std::vector<bool> is_chosen =
      nest.is_map() ? std::vector(nest.terms.size(), true) : nest.ReducedTerms();
  if (!TryVectorLoads(marked, is_chosen, axis, run, storages) ||
      (nest.is_map() && !TryVectorStores(marked, axis, run, storages))) {
    return;
  }
  nest = std::move(marked);
  // Further runs keep more loads in flight, where the axis fills a workgroup all the same. A tuple
  // need only fill its team, since its steps have more overhead to share.
  const auto sums = static_cast<int>(nest.Reductions().size());
  const int most_points = sums <= 2 ? 16 : 32 / sums;
  const bool fills_team = nest.IsReduced(axis) && sums > 2;
  const int64_t fitting =
      nest.extents[axis] / (fills_team ? schedule.team_size : schedule.group_size);
  const auto unroll = static_cast<int>(std::bit_floor<uint64_t>(
      std::clamp<int64_t>(fitting, run, std::max(run, std::min(most_points, 4 * run)))));
  schedule = GpuTeamsAlong(axis, unroll, nest, device);
  schedule.run = run;
}

std::optional<LoopNest> SplitOffTail(LoopNest& nest, const DeviceTraits& device) {
  if (device.is_host() || !nest.is_map() || nest.extents.size() > 1) return std::nullopt;
  const auto is_contiguous = [](const Access* access) {
    return access->storage < 0 || access->strides[0] == 0 ||
           (access->strides[0] == 1 && access->offset == 0);
  };
  const int64_t rest = nest.extents[0] % RunAlong(nest, 0);
  if (rest == 0 || nest.stores[0].offset_term >= 0 ||
      !std::ranges::all_of(nest.Accesses(), is_contiguous)) {
    return std::nullopt;
  }
  LoopNest tail = nest;
  nest.extents[0] -= rest;
  tail.extents[0] = rest;
  for (Access* access : tail.Accesses()) access->offset += access->strides[0] * nest.extents[0];
  return tail;
}

}  // namespace sw
