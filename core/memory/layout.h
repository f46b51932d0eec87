// Shapes and strides, and the arithmetic of views. Nothing here touches memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"

namespace sw {

using Dims = absl::InlinedVector<int64_t, 6>;
using DimSpan = std::span<const int64_t>;

// "(2, 3)", as Python prints it.
std::string ToString(DimSpan dims);

// Fails on a rank past the limit, a negative extent, or a size in bytes that overflows.
void CheckShape(DimSpan shape, int item_size);
// Of a shape that has been checked.
int64_t ElementCount(DimSpan shape);
Dims BroadcastShapes(DimSpan a, DimSpan b);
// Makes a negative axis count from the end.
int NormalizeAxis(int64_t axis, size_t rank);

// A bit for each of the axes, which may be negative. Fails if one is named twice.
uint32_t AxisMask(DimSpan axes, size_t rank);

// A closed range of offsets in elements.
struct Reach {
  int64_t lowest = 0;
  int64_t highest = 0;
};

// Of a shape that is not empty. Fails if it overflows.
Reach ReachOf(DimSpan shape, DimSpan strides);

// The stride of an axis of extent 1, and every stride of an empty layout, may be anything.
struct Layout {
  Dims shape;
  Dims strides;        // in elements
  int64_t offset = 0;  // likewise

  static Layout RowMajor(DimSpan shape);
  // Without gaps, its axes lying in memory in the given order, outermost first.
  static Layout Dense(DimSpan shape, DimSpan order);

  size_t rank() const { return shape.size(); }
  int64_t count() const { return ElementCount(shape); }
  bool operator==(const Layout&) const = default;
};

// The axes from the largest stride to the smallest. Those of extent 1 keep their places.
Dims MemoryOrder(const Layout& layout);
// Dense, and in the same order unless the layout repeats elements.
Layout DenseLike(const Layout& layout);
bool IsRowMajor(const Layout& layout);
// Whether it is row-major once its axes are in memory order.
bool IsDense(const Layout& layout);
bool RepeatsElements(const Layout& layout);
// False only if all elements are distinct. Also true for strides that interleave without meeting.
bool MayOverlapItself(const Layout& layout);

Layout Slice(const Layout& layout, int64_t axis, int64_t start, int64_t stop, int64_t step);
Layout Permute(const Layout& layout, DimSpan axes);
// The other axes keep their order.
Layout MoveAxis(const Layout& layout, int from, int to);
Layout Broadcast(const Layout& layout, DimSpan shape);
// Nothing if the strides cannot express the shape, in which one extent may be -1.
std::optional<Layout> TryReshape(const Layout& layout, DimSpan shape);
Layout Reshape(const Layout& layout, DimSpan shape);

}  // namespace sw
