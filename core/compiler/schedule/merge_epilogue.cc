// Makes a map the epilogue of the product whose results it reads (merge.h).
//
// The two nests may divide the results into different axes. Both are then split wherever either has
// a boundary. If a product stores (64, 768) and the map reads (8, 8, 12, 64), that is the map's own
// shape, and the product gains two axes.

#include <algorithm>
#include <cstdlib>

#include "core/compiler/fusion/product.h"
#include "core/compiler/schedule/merge.h"
#include "core/device/traits.h"
#include "stridewise/view.h"

namespace sw {
namespace {

// One of a nest's axes, and how far an iteration of a new axis moves along it.
struct Move {
  int64_t axis = -1;
  int64_t step = 0;
};

struct CommonAxis {
  int64_t extent;
  Move in_product;
  Move in_map;
};

// The axes along which the access moves, innermost first, if it takes each element of a dense array
// once and in ascending order.
std::optional<Dims> DenseAxes(const LoopNest& nest, const Access& access) {
  Dims axes;
  for (int64_t axis = 0; axis < std::ssize(nest.extents); ++axis) {
    if (nest.extents[axis] > 1 && !nest.IsReduced(axis)) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](int64_t axis) { return access.strides[axis]; });
  int64_t stride = 1;
  for (const int64_t axis : axes) {
    if (access.strides[axis] != stride) return std::nullopt;
    stride *= nest.extents[axis];
  }
  return access.offset == 0 ? std::optional(axes) : std::nullopt;
}

// Outermost first. Nothing unless each extent divides the other wherever they differ.
std::optional<std::vector<CommonAxis>> FindCommonAxes(const LoopNest& product, const LoopNest& map,
                                                      const Access& loaded) {
  const std::optional<Dims> ours = DenseAxes(product, product.stores[0].access);
  const std::optional<Dims> theirs = DenseAxes(map, loaded);
  if (!ours || !theirs || CountOf(product, *ours) != CountOf(map, *theirs)) return std::nullopt;
  std::vector<CommonAxis> common;
  int64_t our_step = 1;
  int64_t their_step = 1;
  for (size_t i = 0, j = 0; i < ours->size();) {
    const int64_t our_rest = product.extents[(*ours)[i]] / our_step;
    const int64_t their_rest = map.extents[(*theirs)[j]] / their_step;
    const int64_t extent = std::min(our_rest, their_rest);
    if (std::max(our_rest, their_rest) % extent != 0) return std::nullopt;
    common.push_back({extent, {(*ours)[i], our_step}, {(*theirs)[j], their_step}});
    our_step = our_rest == extent ? 1 : our_step * extent;
    their_step = their_rest == extent ? 1 : their_step * extent;
    i += our_rest == extent ? 1 : 0;
    j += their_rest == extent ? 1 : 0;
  }
  std::ranges::reverse(common);
  return common;
}

LoopNest OverAxes(LoopNest nest, std::span<const CommonAxis> axes, Move CommonAxis::* own) {
  for (Access* access : nest.Accesses()) {
    Dims strides;
    for (const CommonAxis& common : axes) {
      const auto [axis, step] = common.*own;
      strides.push_back(axis < 0 ? 0 : access->strides[axis] * step);
    }
    access->strides = std::move(strides);
  }
  nest.extents.clear();
  for (const CommonAxis& common : axes) nest.extents.push_back(common.extent);
  return nest;
}

// The one term that reads the storage, if that is a plain load.
std::optional<int> OnlyLoadOf(const LoopNest& map, const Access& stored) {
  const auto reads = [&](const Term& term) {
    return term.reads_memory() && term.access.storage == stored.storage;
  };
  if (std::ranges::count_if(map.terms, reads) != 1) return std::nullopt;
  const auto load = std::ranges::find_if(map.terms, reads);
  if (load->kind != Term::Kind::kLoad || load->dtype != stored.dtype) return std::nullopt;
  return static_cast<int>(load - map.terms.begin());
}

// Whether a tile's results lie close together along its columns. On the CPU, the epilogue's vectors
// run along those, so there must be enough.
bool StoresWell(LoopNest nest, const DeviceTraits& device) {
  constexpr int64_t kFarthest = 4;
  constexpr int64_t kFewestOnHost = 16;
  const ProductAxes axes = ArrangeProduct(nest);
  const int64_t stride = nest.stores[0].access.strides[axes.lines[1].back()];
  return std::abs(stride) <= kFarthest &&
         (!device.is_host() || CountOf(nest, axes.lines[1]) >= kFewestOnHost);
}

}  // namespace

std::optional<LoopNest> AppendEpilogue(const LoopNest& product, const LoopNest& map,
                                       bool keeps_sums, const DeviceTraits& device) {
  // A GPU's kernel has several copies of it.
  constexpr int kCostliest = 400;
  const Store& sums = product.stores[0];
  if (!map.is_map() || !map.inner_loops.empty() || map.cost > kCostliest ||
      product.stores.size() > 1 || !product.terms[sums.term].is_reduction()) {
    return std::nullopt;
  }
  const std::optional<int> load = OnlyLoadOf(map, sums.access);
  if (!load) return std::nullopt;
  auto axes = FindCommonAxes(product, map, map.terms[*load].access);
  if (!axes) return std::nullopt;
  const size_t result_axes = axes->size();
  for (int64_t axis = 0; axis < std::ssize(product.extents); ++axis) {
    if (product.IsReduced(axis)) axes->push_back({product.extents[axis], {axis, 1}});
  }
  if (axes->size() > SW_MAX_RANK) return std::nullopt;

  LoopNest both = OverAxes(product, *axes, &CommonAxis::in_product);
  both.reduced_axes = (uint64_t{1} << axes->size()) - (uint64_t{1} << result_axes);
  LoopNest epilogue = OverAxes(map, *axes, &CommonAxis::in_map);
  std::vector<int> numbers;
  for (Term& term : epilogue.terms) {
    Renumber(term, numbers);
    numbers.push_back(std::ssize(numbers) == *load ? sums.term : both.Add(std::move(term)));
  }
  for (Store& store : epilogue.stores) Renumber(store, numbers);
  if (keeps_sums) epilogue.stores.push_back(both.stores[0]);
  both.stores = std::move(epilogue.stores);
  both.NoteOps(map.ops);
  both.cost += map.cost;
  return StoresWell(both, device) ? std::optional(std::move(both)) : std::nullopt;
}

}  // namespace sw
