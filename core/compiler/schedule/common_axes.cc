#include "core/compiler/schedule/common_axes.h"

#include <algorithm>

#include "core/compiler/fusion/product.h"

namespace sw {
namespace {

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

}  // namespace

std::optional<std::vector<CommonAxis>> FindCommonAxes(const LoopNest& main, const Access& of_main,
                                                      const LoopNest& map, const Access& of_map) {
  const std::optional<Dims> ours = DenseAxes(main, of_main);
  const std::optional<Dims> theirs = DenseAxes(map, of_map);
  if (!ours || !theirs || CountOf(main, *ours) != CountOf(map, *theirs)) return std::nullopt;
  std::vector<CommonAxis> common;
  int64_t our_step = 1;
  int64_t their_step = 1;
  for (size_t i = 0, j = 0; i < ours->size();) {
    const int64_t our_rest = main.extents[(*ours)[i]] / our_step;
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

LoopNest OverAxes(LoopNest nest, std::span<const CommonAxis> axes,
                  CommonAxis::Move CommonAxis::* own) {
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

std::optional<int> OnlyLoadOf(const LoopNest& map, const Access& stored) {
  const auto reads = [&](const Term& term) {
    return term.reads_memory() && term.access.storage == stored.storage;
  };
  if (std::ranges::count_if(map.terms, reads) != 1) return std::nullopt;
  const auto load = std::ranges::find_if(map.terms, reads);
  if (load->kind != Term::Kind::kLoad || load->dtype != stored.dtype) return std::nullopt;
  return static_cast<int>(load - map.terms.begin());
}

}  // namespace sw
