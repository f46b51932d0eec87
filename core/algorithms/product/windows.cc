#include "core/algorithms/product/windows.h"

#include <algorithm>
#include <numeric>

#include "core/algorithms/product/matmul.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/indexes.h"
#include "core/compiler/graph/promotion.h"

namespace sw {
namespace {

// A new array of this shape, which has x from the coordinates `start` on and `fill` elsewhere.
Tensor Bordered(Graph& graph, const Tensor& x, const Dims& shape, const Dims& start,
                const Scalar& fill) {
  CheckShape(shape, ItemSize(x.dtype));
  const Layout layout = RepeatsElements(x.layout) ? Layout::RowMajor(shape)
                                                  : Layout::Dense(shape, MemoryOrder(x.layout));
  if (x.layout.count() == 0) return Filled(graph, fill, x.dtype, layout);
  const Tensor constant = Materialize(graph, fill, x.dtype);
  std::vector<Piece> pieces = {{x, start}};
  Dims extents = shape;
  Dims corner(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t end = start[axis] + x.shape()[axis];
    for (const auto& [first, count] :
         {std::pair<int64_t, int64_t>(0, start[axis]), {end, shape[axis] - end}}) {
      corner[axis] = first;
      extents[axis] = count;
      if (count > 0)
        pieces.push_back({constant.WithLayout(Broadcast(constant.layout, extents)), corner});
    }
    corner[axis] = start[axis];
    extents[axis] = x.shape()[axis];
  }
  if (!graph.CanJoin(x.dtype, shape, pieces.size())) {
    Fail(SW_UNSUPPORTED, "cannot pad a ", Name(x.dtype), " array to shape ", ToString(shape),
         " on this device; an axis may have up to 2^30 elements");
  }
  return graph.Join(x.dtype, layout, pieces);
}

// The part of x that the windows cover, with what they reach beyond it.
Tensor Covered(Graph& graph, Tensor x, const Slides& slides, const Scalar& fill) {
  Dims shape = x.shape();
  Dims start(shape.size());
  int axis = static_cast<int>(shape.size() - slides.size());
  for (const Slide& slide : slides) {
    shape[axis] = ((slide.count - 1) * slide.stride) + slide.span();
    start[axis] = std::max<int64_t>(slide.before, 0);
    const auto inside = [&](int64_t index) {
      return std::clamp<int64_t>(index, 0, x.shape()[axis]);
    };
    x = Sliced(x, axis, inside(-slide.before), inside(shape[axis] - slide.before));
    ++axis;
  }
  return x.shape() == shape ? x : Bordered(graph, x, shape, start, fill);
}

// A view whose spatial axes count windows, with a further axis for the taps along each.
Tensor Windows(Graph& graph, const Tensor& x, const Slides& slides, const Scalar& fill) {
  Tensor windows = Covered(graph, x, slides, fill);
  Layout& layout = windows.layout;
  size_t axis = layout.rank() - slides.size();
  for (const Slide& slide : slides) {
    layout.shape.push_back(slide.taps);
    layout.strides.push_back(slide.taps > 1 ? layout.strides[axis] * slide.dilation : 0);
    layout.shape[axis] = slide.count;
    layout.strides[axis] *= slide.count > 1 ? slide.stride : 0;
    ++axis;
  }
  return windows;
}

uint32_t LastAxes(size_t count, size_t rank) {
  return static_cast<uint32_t>(((uint64_t{1} << count) - 1) << (rank - count));
}

Layout LayoutOfResult(const Tensor& x, int64_t channels, const Slides& slides, DType dtype) {
  Dims shape = {x.shape()[0], channels};
  for (const Slide& slide : slides) shape.push_back(slide.count);
  CheckShape(shape, ItemSize(dtype));
  Dims order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  const bool has_channels_last =
      x.shape()[1] > 1 && x.layout.strides[1] == 1 && !IsRowMajor(x.layout);
  if (has_channels_last) std::ranges::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return Layout::Dense(shape, order);
}

// A reduction becomes the inner loops of a map that follows it, which unroll for a short window.
Tensor AsMap(Graph& graph, const Tensor& reduced) { return graph.Copy(reduced, reduced.layout); }

// The weights are (groups, filters of a group, channels of a group, ...).
Tensor ConvolveGroups(Graph& graph, const Tensor& x, Tensor weights, const Slides& slides,
                      DType dtype) {
  const size_t spatial = slides.size();
  const Dims counts = weights.shape();
  const Layout result = LayoutOfResult(x, counts[0] * counts[1], slides, dtype);
  if (result.count() == 0 || x.layout.count() == 0)
    return Filled(graph, Scalar(false), dtype, result);
  // Both become (batch, groups, filters, channels, windows..., taps...).
  const Tensor source = IsComplex(dtype) ? Converted(graph, x, dtype) : x;
  const Tensor windows =
      WithNewAxis(WithSplitAxis(Windows(graph, source, slides, false), 1, counts[2]), 2);
  for (size_t i = 0; i < spatial; ++i) weights = WithNewAxis(weights, 3);
  const size_t rank = windows.layout.rank();
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (!IsRowMajor(result)) std::ranges::rotate(order.begin() + 1, order.begin() + 3, order.end());
  const Tensor sums =
      Contract(graph, windows, weights, LastAxes(spatial, rank) | (1U << 3), dtype, order)
          .WithLayout(result);
  return counts[1] == 1 ? AsMap(graph, sums) : sums;
}

// The results of a transposed convolution that lie a stride apart take the same taps, and so are an
// ordinary convolution of x. That wastes no work on zeros between its elements.
struct Phase {
  int64_t first_result;
  int64_t first_tap;
  int64_t tap_step;
  Slide slide;  // whose taps are those, from the last to the first
};

std::vector<Phase> PhasesOf(const Slide& given) {
  const int64_t common = std::gcd(given.stride, given.dilation);
  const int64_t tap_step = given.stride / common;
  std::vector<Phase> phases;
  for (int64_t tap = 0; tap < std::min(tap_step, given.taps); ++tap) {
    const int64_t reached = (tap * given.dilation) - given.before;  // from the first element of x
    const int64_t first = ((reached % given.stride) + given.stride) % given.stride;
    if (first >= given.count) continue;
    Slide slide{.taps = CeilDivide(given.taps - tap, tap_step),
                .stride = 1,
                .dilation = given.dilation / common,
                .count = CeilDivide(given.count - first, given.stride)};
    slide.before = slide.span() - 1 + ((reached - first) / given.stride);
    phases.push_back({first, tap, tap_step, slide});
  }
  return phases;
}

}  // namespace

Tensor Convolve(Graph& graph, const Tensor& x, const Tensor& w, const Slides& slides,
                int64_t groups, DType dtype) {
  if (w.shape()[0] == 0) return graph.Temporary(dtype, LayoutOfResult(x, 0, slides, dtype));
  return ConvolveGroups(graph, x, WithSplitAxis(w, 0, w.shape()[0] / groups), slides, dtype);
}

Tensor ConvolveTransposed(Graph& graph, const Tensor& x, const Tensor& w, const Slides& slides,
                          int64_t groups, DType dtype) {
  const Layout layout = LayoutOfResult(x, w.shape()[1] * groups, slides, dtype);
  if (layout.count() == 0 || x.layout.count() == 0)
    return Filled(graph, Scalar(false), dtype, layout);
  std::vector<std::vector<Phase>> phases;
  int64_t combinations = 1;
  bool covers_all = true;
  for (const Slide& slide : slides) {
    const int64_t count = std::ssize(phases.emplace_back(PhasesOf(slide)));
    combinations *= count;
    covers_all = covers_all && count == std::min(slide.stride, slide.count);
  }
  Tensor result =
      covers_all ? graph.Temporary(dtype, layout) : Filled(graph, Scalar(false), dtype, layout);
  Tensor grouped = WithSplitAxis(w, 0, w.shape()[0] / groups);
  grouped.layout = MoveAxis(grouped.layout, 2, 1);
  for (int64_t combination = 0; combination < combinations; ++combination) {
    Tensor weights = grouped;
    Tensor target = result;
    Slides own;
    int64_t rest = combination;
    for (int i = 0; i < std::ssize(slides); ++i) {
      const Phase& phase = phases[i][TakeDigit(rest, std::ssize(phases[i]))];
      weights.layout =
          Slice(weights.layout, 3 + i, phase.first_tap, slides[i].taps, phase.tap_step);
      weights = Oriented(weights, 3 + i, /*is_reversed=*/true);
      target.layout =
          Slice(target.layout, 2 + i, phase.first_result, slides[i].count, slides[i].stride);
      own.push_back(phase.slide);
    }
    graph.Assign(target, ConvolveGroups(graph, x, weights, own, dtype));
  }
  return result;
}

Tensor Pool(Graph& graph, const Tensor& x, const Slides& slides, const Scalar& fill,
            Reduction reduction, DType dtype) {
  Dims shape = x.shape();
  std::ranges::transform(slides, shape.end() - slides.size(), &Slide::count);
  CheckShape(shape, ItemSize(dtype));
  const Layout layout = RepeatsElements(x.layout) ? Layout::RowMajor(shape)
                                                  : Layout::Dense(shape, MemoryOrder(x.layout));
  if (layout.count() == 0) return graph.Temporary(dtype, layout);
  const Tensor windows = Windows(graph, x, slides, fill);
  CheckShape(windows.shape(), 1);
  Tensor reduced = graph.Reduce(dtype, {windows, dtype},
                                LastAxes(slides.size(), windows.layout.rank()), reduction);
  reduced.layout.shape.resize(shape.size());
  reduced.layout.strides.resize(shape.size());
  return graph.Copy(reduced, layout);
}

}  // namespace sw
