#include "core/compiler/fusion/overlap.h"

#include <algorithm>

#include "core/compiler/fusion/mapping.h"

namespace sw {
namespace {

// The bytes that an access reaches, as a half-open range.
std::pair<int64_t, int64_t> BytesOf(const Access& access, const LoopNest& nest) {
  const Reach reach = nest.WholeReachOf(access);
  const int size = ItemSize(access.dtype);
  return {(access.offset + reach.lowest) * size, (access.offset + reach.highest + 1) * size};
}

// Takes memory as rows of `pitch` elements. Gives the columns that an access reaches as a closed
// range, which may run on into the next row. Axes that move by whole rows add nothing to it.
Reach ColumnsOf(Access access, const LoopNest& nest, int64_t pitch) {
  for (int64_t& stride : access.strides) stride = stride % pitch == 0 ? 0 : stride;
  const Reach reach = nest.WholeReachOf(access);
  const int64_t first = (((access.offset + reach.lowest) % pitch) + pitch) % pitch;
  return {first, first + reach.highest - reach.lowest};
}

// Whether they are blocks of one matrix with no column in common, as in a[:, 8:] -= a[:, :8] @ b.
bool LieSideBySide(const Access& loaded, const Access& stored, const LoopNest& nest) {
  return loaded.dtype == stored.dtype && std::ranges::any_of(stored.strides, [&](int64_t pitch) {
           if (pitch <= 1) return false;
           Reach left = ColumnsOf(loaded, nest, pitch);
           Reach right = ColumnsOf(stored, nest, pitch);
           if (right.lowest < left.lowest) std::swap(left, right);
           return left.highest < right.lowest && right.highest < left.lowest + pitch;
         });
}

}  // namespace

// A scatter has no hazard: Graph::Scatter copies any input that overlaps its target.
bool HasOverlapHazard(const Graph& graph, const LoopNest& nest) {
  const Access& stored = nest.stores[0].access;
  if (!graph.storages()[stored.storage].is_reassigned) return false;
  // A store of one value for each row races with the team's other work-items, which may still have
  // to read that element.
  const bool is_shared = !nest.is_map() && (stored.VaryingAxes() & nest.reduced_axes) == 0;
  const auto written = BytesOf(stored, nest);
  // One work-item runs the whole epilogue of a product's result.
  const std::vector<bool> is_factor = nest.is_product() ? nest.ReducedTerms() : std::vector<bool>();
  return std::ranges::any_of(nest.terms, [&](const Term& term) {
    const Access& loaded = term.access;
    if (!term.reads_memory()) return false;
    if (loaded.storage != stored.storage) return graph.Overlap(loaded.storage, stored.storage);
    if (term.kind == Term::Kind::kGather) return true;
    const auto read = BytesOf(loaded, nest);
    const bool may_race = nest.is_product() ? is_factor[&term - nest.terms.data()] : is_shared;
    return (loaded != stored || may_race) && read.first < written.second &&
           written.first < read.second && !LieSideBySide(loaded, stored, nest);
  });
}

LoopNest StoreThroughTemporary(Graph& graph, LoopNest& nest) {
  Access& stored = nest.stores[0].access;
  const Dims order = MemoryOrder({nest.extents, stored.strides});
  const Tensor between = graph.Temporary(stored.dtype, Layout::Dense(nest.extents, order));
  LoopNest copy{.extents = nest.extents};
  const Access target = std::exchange(stored, Mapping::Identity(nest.extents).Locate(between));
  copy.stores.push_back({target, copy.AddLoad(stored)});
  return copy;
}

}  // namespace sw
