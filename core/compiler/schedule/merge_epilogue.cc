// Makes a map the epilogue of the product whose results it reads (merge.h).

#include <cstdlib>

#include "core/compiler/fusion/product.h"
#include "core/compiler/schedule/common_axes.h"
#include "core/compiler/schedule/merge.h"
#include "core/device/traits.h"
#include "stridewise/view.h"

namespace sw {
namespace {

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
  auto axes = FindCommonAxes(product, sums.access, map, map.terms[*load].access);
  if (!axes) return std::nullopt;
  const size_t result_axes = axes->size();
  for (int64_t axis = 0; axis < std::ssize(product.extents); ++axis) {
    if (product.IsReduced(axis)) axes->push_back({product.extents[axis], {axis, 1}});
  }
  if (axes->size() > SW_MAX_RANK) return std::nullopt;

  LoopNest both = OverAxes(product, *axes, &CommonAxis::in_main);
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
