#include "core/memory/layout.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "stridewise/view.h"

namespace sw {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

// Replaces an extent of -1, and checks that the count is kept.
Dims ResolveShape(const Layout& layout, DimSpan shape) {
  Dims resolved(shape.begin(), shape.end());
  auto* const unknown = std::ranges::find(resolved, -1);
  if (unknown != resolved.end()) *unknown = 1;
  CheckShape(resolved, 1);
  const int64_t known = ElementCount(resolved);
  if (unknown != resolved.end() && known > 0) *unknown = layout.count() / known;
  if (ElementCount(resolved) != layout.count() || (unknown != resolved.end() && known == 0)) {
    Fail(SW_INVALID_ARGUMENT, "cannot reshape ", ToString(layout.shape), " to ", ToString(shape));
  }
  return resolved;
}

bool IsDenseInOrder(const Layout& layout, DimSpan order) {
  if (layout.count() == 0) return true;
  const Layout dense = Layout::Dense(layout.shape, order);
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != dense.strides[axis]) return false;
  }
  return true;
}

Dims AscendingAxes(size_t rank) {
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

std::string ToString(DimSpan dims) {
  return absl::StrCat("(", absl::StrJoin(dims, ", "), dims.size() == 1 ? ",)" : ")");
}

void CheckShape(DimSpan shape, int item_size) {
  if (shape.size() > SW_MAX_RANK) {
    Fail(SW_INVALID_ARGUMENT, "rank ", shape.size(), " exceeds the limit of ", SW_MAX_RANK);
  }
  int64_t bytes = item_size;
  for (const int64_t extent : shape) {
    if (extent < 0) Fail(SW_INVALID_ARGUMENT, "shape ", ToString(shape), " has a negative extent");
    if (extent == 0) continue;
    // Factors of 31 bits cannot overflow, which spares most shapes the division.
    if ((bytes | extent) >> 31 != 0 && bytes > kLargest / extent) {
      Fail(SW_INVALID_ARGUMENT, "shape ", ToString(shape), " is too large: its size overflows");
    }
    bytes *= extent;
  }
}

int64_t ElementCount(DimSpan shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Dims BroadcastShapes(DimSpan a, DimSpan b) {
  const DimSpan longer = a.size() >= b.size() ? a : b;
  const DimSpan shorter = a.size() >= b.size() ? b : a;
  Dims shape(longer.begin(), longer.end());
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    int64_t& extent = shape[longer.size() - shorter.size() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) {
      Fail(SW_INVALID_ARGUMENT, "shapes ", ToString(a), " and ", ToString(b), " do not broadcast");
    }
  }
  return shape;
}

int NormalizeAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    Fail(SW_OUT_OF_RANGE, "axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

uint32_t AxisMask(DimSpan axes, size_t rank) {
  uint32_t mask = 0;
  for (const int64_t axis : axes) {
    const uint32_t bit = uint32_t{1} << NormalizeAxis(axis, rank);
    if ((mask & bit) != 0) Fail(SW_INVALID_ARGUMENT, "axes ", ToString(axes), " name one twice");
    mask |= bit;
  }
  return mask;
}

Reach ReachOf(DimSpan shape, DimSpan strides) {
  // Leaves room for the widest item, so that callers can work in bytes without further checks.
  constexpr int64_t kLimit = kLargest / 32;
  Reach reach;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const int64_t stride = strides[axis];
    const int64_t room = kLimit - (reach.highest - reach.lowest);
    // The usual sizes are spared the division.
    const auto fits = [&](int64_t step) {
      return (step | shape[axis]) >> 31 == 0 ? step * (shape[axis] - 1) <= room
                                             : step <= room / (shape[axis] - 1);
    };
    if (stride < -kLimit || !fits(std::abs(stride))) {
      Fail(SW_INVALID_ARGUMENT, "shape ", ToString(shape), " with strides ", ToString(strides),
           " is too large: its span overflows");
    }
    (stride < 0 ? reach.lowest : reach.highest) += stride * (shape[axis] - 1);
  }
  return reach;
}

Layout Layout::RowMajor(DimSpan shape) { return Dense(shape, AscendingAxes(shape.size())); }

Layout Layout::Dense(DimSpan shape, DimSpan order) {
  Layout layout{Dims(shape.begin(), shape.end()), Dims(shape.size())};
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    layout.strides[order[i]] = stride;
    stride *= std::max<int64_t>(shape[order[i]], 1);
  }
  return layout;
}

Dims MemoryOrder(const Layout& layout) {
  Dims order = AscendingAxes(layout.rank());
  const bool is_in_order = std::ranges::is_sorted(layout.strides, std::greater()) &&
                           (layout.strides.empty() || layout.strides.back() >= 0);
  if (is_in_order || layout.count() == 0) return order;
  Dims moving;
  for (const int64_t axis : order) {
    if (layout.shape[axis] > 1) moving.push_back(axis);
  }
  std::ranges::sort(moving, {},
                    [&](int64_t axis) { return std::pair(-std::abs(layout.strides[axis]), axis); });
  const int64_t* next = moving.data();
  for (int64_t& axis : order) {
    if (layout.shape[axis] > 1) axis = *next++;
  }
  return order;
}

Layout DenseLike(const Layout& layout) {
  return RepeatsElements(layout) ? Layout::RowMajor(layout.shape)
                                 : Layout::Dense(layout.shape, MemoryOrder(layout));
}

bool IsRowMajor(const Layout& layout) {
  return IsDenseInOrder(layout, AscendingAxes(layout.rank()));
}

bool IsDense(const Layout& layout) { return IsDenseInOrder(layout, MemoryOrder(layout)); }

bool RepeatsElements(const Layout& layout) {
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] == 0) return layout.count() > 0;
  }
  return false;
}

bool MayOverlapItself(const Layout& layout) {
  if (layout.count() == 0) return false;
  const Dims order = MemoryOrder(layout);
  int64_t inner_span = 0;
  for (size_t i = order.size(); i-- > 0;) {
    if (layout.shape[order[i]] == 1) continue;
    const int64_t stride = std::abs(layout.strides[order[i]]);
    if (stride <= inner_span) return true;
    inner_span += stride * (layout.shape[order[i]] - 1);
  }
  return false;
}

Layout Slice(const Layout& layout, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  if (step == 0) Fail(SW_INVALID_ARGUMENT, "a slice's step cannot be zero");
  axis = NormalizeAxis(axis, layout.rank());
  const int64_t extent = layout.shape[axis];
  const int64_t first = step > 0 ? 0 : -1;
  const auto clamp = [&](int64_t position) {
    return std::clamp(position < 0 ? position + extent : position, first, extent + first);
  };
  start = clamp(start);
  stop = clamp(stop);
  step = std::max(step, -kLargest);
  const int64_t distance = step > 0 ? stop - start : start - stop;

  Layout result = layout;
  result.shape[axis] = distance > 0 ? ((distance - 1) / std::abs(step)) + 1 : 0;
  if (result.count() == 0) return result;
  result.offset += start * layout.strides[axis];
  if (result.shape[axis] > 1) result.strides[axis] *= step;
  return result;
}

Layout Permute(const Layout& layout, DimSpan axes) {
  Layout result{.offset = layout.offset};
  uint64_t seen = 0;
  for (const int64_t given : axes) {
    const int axis = NormalizeAxis(given, layout.rank());
    seen |= uint64_t{1} << axis;
    result.shape.push_back(layout.shape[axis]);
    result.strides.push_back(layout.strides[axis]);
  }
  if (axes.size() != layout.rank() || seen + 1 != uint64_t{1} << layout.rank()) {
    Fail(SW_INVALID_ARGUMENT, "axes ", ToString(axes), " are no permutation for rank ",
         layout.rank());
  }
  return result;
}

Layout MoveAxis(const Layout& layout, int from, int to) {
  Layout moved = layout;
  for (Dims* dims : {&moved.shape, &moved.strides}) {
    const int64_t value = (*dims)[from];
    dims->erase(dims->begin() + from);
    dims->insert(dims->begin() + to, value);
  }
  return moved;
}

Layout Broadcast(const Layout& layout, DimSpan shape) {
  CheckShape(shape, 1);
  Layout result{Dims(shape.begin(), shape.end()), Dims(shape.size()), layout.offset};
  for (size_t from_end = 1; from_end <= layout.rank(); ++from_end) {
    const int64_t extent = layout.shape[layout.rank() - from_end];
    if (from_end > shape.size() || (extent != 1 && extent != shape[shape.size() - from_end])) {
      Fail(SW_INVALID_ARGUMENT, "cannot broadcast shape ", ToString(layout.shape), " to ",
           ToString(shape));
    }
    if (extent == shape[shape.size() - from_end]) {
      result.strides[shape.size() - from_end] = layout.strides[layout.rank() - from_end];
    }
  }
  return result;
}

std::optional<Layout> TryReshape(const Layout& layout, DimSpan shape) {
  Layout result = Layout::RowMajor(ResolveShape(layout, shape));
  result.offset = layout.offset;
  if (layout.count() <= 1) return result;

  // From the innermost axis out, new axes are cut from a run of evenly spaced old elements.
  size_t old_axis = layout.rank();
  int64_t run_length = 1;
  int64_t run_stride = 1;
  for (size_t axis = result.rank(); axis-- > 0;) {
    while (run_length % result.shape[axis] != 0) {
      --old_axis;
      if (layout.shape[old_axis] == 1) continue;
      if (run_length == 1) run_stride = layout.strides[old_axis];
      if (layout.strides[old_axis] != run_stride * run_length) return std::nullopt;
      run_length *= layout.shape[old_axis];
    }
    result.strides[axis] = run_stride;
    run_stride *= result.shape[axis];
    run_length /= result.shape[axis];
  }
  return result;
}

Layout Reshape(const Layout& layout, DimSpan shape) {
  std::optional<Layout> result = TryReshape(layout, shape);
  if (!result) {
    Fail(SW_INVALID_ARGUMENT, "reshaping ", ToString(layout.shape), " with strides ",
         ToString(layout.strides), " to ", ToString(shape), " needs a copy");
  }
  return *std::move(result);
}

}  // namespace sw
