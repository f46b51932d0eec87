#include "core/algorithms/product/windows.h"

#include <algorithm>
#include <numeric>

#include "core/algorithms/product/matmul.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/indexes.h"
#include "core/compiler/graph/promotion.h"
#include "core/compiler/schedule/tiles.h"
#include "core/device/traits.h"

namespace sw {
namespace {

Dims RowMajorOrder(size_t rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Dims OrderOf(const Tensor& x) {
  return RepeatsElements(x.layout) ? RowMajorOrder(x.layout.rank()) : MemoryOrder(x.layout);
}

Dims ChannelsLast(size_t rank) {
  Dims order = RowMajorOrder(rank);
  std::ranges::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

bool HasChannelsLast(const Tensor& x) {
  return x.shape()[1] > 1 && x.layout.strides[1] == 1 && !IsRowMajor(x.layout);
}

// A new array with this layout, which has x from the coordinates `start` on and `fill` elsewhere.
Tensor Bordered(Graph& graph, const Tensor& x, const Layout& layout, const Dims& start,
                const Scalar& fill) {
  const Dims& shape = layout.shape;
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

// The part of x that the windows cover, with what they reach beyond it. Any new array has its axes
// in this order.
Tensor Covered(Graph& graph, Tensor x, const Slides& slides, const Scalar& fill,
               const Dims& order) {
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
  if (x.shape() == shape) return x;
  CheckShape(shape, ItemSize(x.dtype));
  return Bordered(graph, x, Layout::Dense(shape, order), start, fill);
}

// A view whose spatial axes count windows, with a further axis for the taps along each.
Tensor Windows(const Tensor& covered, const Slides& slides) {
  Tensor windows = covered;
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

// A reduction becomes the inner loops of a map that follows it, which unroll for a short window.
Tensor AsMap(Graph& graph, const Tensor& reduced, const Layout& layout) {
  return graph.Copy(reduced, layout);
}

Tensor KeptCopy(Graph& graph, const Tensor& x, const Dims& order) {
  Tensor copy = graph.Copy(x, Layout::Dense(x.shape(), order));
  graph.Keep(copy);
  return copy;
}

// Matrix units starve unless both factors load as vectors, which only the channels can form. So
// where each element is used often, x and the weights are first laid out with the channels last.
// The weights are (groups, filters of a group, channels of a group, taps...).
void LayOutForFragments(Graph& graph, Tensor& x, Tensor& weights, DType dtype) {
  constexpr int64_t kFewestUses = 128;
  constexpr int64_t kFewestProducts = int64_t{1} << 27;  // which repay two more launches
  const int64_t channels = weights.shape()[2];
  const int64_t uses = weights.layout.count() / weights.shape()[0] / channels;
  if (!FragmentsFor(graph.device(), dtype).exists() || x.dtype != dtype || weights.dtype != dtype ||
      channels % kHalfRun != 0 || uses < kFewestUses || x.layout.count() < kFewestProducts / uses ||
      RepeatsElements(x.layout)) {
    return;
  }
  if (x.layout.strides[1] != 1) x = KeptCopy(graph, x, ChannelsLast(x.layout.rank()));
  Dims order = RowMajorOrder(weights.layout.rank());
  std::ranges::rotate(order.begin() + 2, order.begin() + 3, order.end());
  if (weights.layout.strides[2] != 1) weights = KeptCopy(graph, weights, order);
}

// The weights are (groups, filters of a group, channels of a group, widths..., taps...). Each
// window gives so many neighbouring results along its axis as the width is.
Tensor SumWindows(Graph& graph, const Tensor& covered, Tensor weights, const Slides& slides,
                  DType dtype) {
  const size_t spatial = slides.size();
  Slides of_result = slides;
  for (size_t i = 0; i < spatial; ++i) of_result[i].count *= weights.shape()[3 + i];
  const Dims counts = weights.shape();
  const Layout result = LayoutOfConvolution(covered, counts[0] * counts[1], of_result, dtype);
  // Both become (batch, groups, filters, channels, a window and a width for each axis, taps...).
  Tensor windows = WithNewAxis(WithSplitAxis(Windows(covered, slides), 1, counts[2]), 2);
  for (size_t i = 0; i < spatial; ++i) {
    windows = WithNewAxis(windows, 5 + (2 * i));
    weights = WithNewAxis(weights, 3 + (2 * i));
  }
  const size_t rank = windows.layout.rank();
  Dims order = RowMajorOrder(rank);
  if (!IsRowMajor(result)) std::ranges::rotate(order.begin() + 1, order.begin() + 3, order.end());
  return Contract(graph, windows, weights, LastAxes(spatial, rank) | (1U << 3), dtype, order)
      .WithLayout(result);
}

// With one filter in each group there are no tiles, and the CPU's lanes take neighbouring results.
// Guards and short rows would then cost more than a padded copy of x does.
Tensor SumLoneFilters(Graph& graph, const Tensor& x, const Tensor& weights, const Slides& slides,
                      DType dtype) {
  constexpr int64_t kFullLanes = 32;
  constexpr int64_t kMostGuardedTaps = 25;
  const bool on_host = graph.device().is_host();
  const bool has_full_rows = slides.back().stride == 1 && slides.back().count >= kFullLanes;
  if (on_host && !HasChannelsLast(x) && !has_full_rows && weights.shape()[0] >= kFullLanes) {
    const Dims order = ChannelsLast(x.layout.rank());
    Dims groups_last = RowMajorOrder(weights.layout.rank());
    std::ranges::rotate(groups_last, groups_last.begin() + 1);
    const Tensor covered = KeptCopy(graph, Covered(graph, x, slides, false, OrderOf(x)), order);
    const Tensor sums =
        SumWindows(graph, covered, KeptCopy(graph, weights, groups_last), slides, dtype);
    const Tensor stored = KeptCopy(graph, sums, order);
    return graph.Copy(stored, Layout::RowMajor(sums.shape()));
  }
  const Tensor covered = Covered(graph, x, slides, false, OrderOf(x));
  const int64_t taps = ElementCount(DimSpan(weights.shape()).last(slides.size()));
  if (on_host && covered.storage != x.storage && taps > kMostGuardedTaps) graph.Keep(covered);
  const Tensor sums = SumWindows(graph, covered, weights, slides, dtype);
  return AsMap(graph, sums, sums.layout);
}

// The weights are as for SumWindows. Neither they nor x are empty.
Tensor ConvolveGroups(Graph& graph, const Tensor& x, const Tensor& weights, const Slides& slides,
                      DType dtype) {
  const Tensor source = IsComplex(dtype) ? Converted(graph, x, dtype) : x;
  const int64_t widths = ElementCount(DimSpan(weights.shape()).subspan(3, slides.size()));
  if (weights.shape()[1] * widths == 1)
    return SumLoneFilters(graph, source, weights, slides, dtype);
  return SumWindows(graph, Covered(graph, source, slides, false, OrderOf(x)), weights, slides,
                    dtype);
}

// The results of a transposed convolution that lie a stride apart take the same taps, and so are an
// ordinary convolution of x. That wastes no work on zeros between its elements. Neighbouring
// results often have the same windows, with neighbouring taps, and then share a phase.
struct Phase {
  int64_t first_result;
  int64_t first_tap;
  int64_t tap_step;
  Slide slide;  // whose taps are those, from the last to the first
  int64_t width = 1;

  bool IsFollowedBy(const Phase& next) const {
    return next.first_result == first_result + width && next.first_tap == first_tap + width &&
           next.slide == slide;
  }
};

std::vector<Phase> PhasesOf(const Slide& given) {
  const int64_t common = std::gcd(given.stride, given.dilation);
  const int64_t tap_step = given.stride / common;
  constexpr int64_t kMostPhases = 1 << 16;
  if (std::min(tap_step, given.taps) > kMostPhases) {
    Fail(SW_UNSUPPORTED, "a stride and its filters cannot both be longer than ", kMostPhases);
  }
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
    const Phase phase{first, tap, tap_step, slide};
    if (!phases.empty() && phases.back().IsFollowedBy(phase)) {
      ++phases.back().width;
    } else {
      phases.push_back(phase);
    }
  }
  return phases;
}

void InsertAxis(Layout& layout, size_t place, int64_t extent, int64_t stride) {
  layout.shape.insert(layout.shape.begin() + place, extent);
  layout.strides.insert(layout.strides.begin() + place, stride);
}

// The weights are (groups, filters of a group, channels of a group, taps...).
void AssignPhase(Graph& graph, const Tensor& x, const Tensor& all_weights, const Slides& slides,
                 std::span<const Phase> phases, const Tensor& result) {
  Tensor weights = all_weights;
  Tensor target = result;
  Slides own;
  for (int i = 0; i < std::ssize(slides); ++i) {
    const Phase& phase = phases[i];
    weights.layout = Slice(weights.layout, 3 + i, phase.first_tap, slides[i].taps, phase.tap_step);
    weights = Oriented(weights, 3 + i, /*is_reversed=*/true);
    target.layout =
        Slice(target.layout, 2 + i, phase.first_result, slides[i].count, slides[i].stride);
    own.push_back(phase.slide);
  }
  for (size_t i = 0; i < slides.size(); ++i) {
    InsertAxis(weights.layout, 3 + i, phases[i].width, all_weights.layout.strides[3 + i]);
    InsertAxis(target.layout, 3 + (2 * i), phases[i].width, result.layout.strides[2 + i]);
  }
  const Tensor sums = ConvolveGroups(graph, x, weights, own, result.dtype);
  graph.Assign(target, sums.WithLayout(Reshape(sums.layout, target.shape())));
}

}  // namespace

Layout LayoutOfConvolution(const Tensor& x, int64_t channels, const Slides& slides, DType dtype) {
  Dims shape = {x.shape()[0], channels};
  for (const Slide& slide : slides) shape.push_back(slide.count);
  CheckShape(shape, ItemSize(dtype));
  return Layout::Dense(shape, (HasChannelsLast(x) ? ChannelsLast : RowMajorOrder)(shape.size()));
}

Tensor Convolve(Graph& graph, const Tensor& x, const Tensor& w, const Slides& slides,
                int64_t groups, DType dtype) {
  const Layout layout = LayoutOfConvolution(x, w.shape()[0], slides, dtype);
  if (layout.count() == 0 || x.layout.count() == 0)
    return Filled(graph, Scalar(false), dtype, layout);
  Tensor weights = WithSplitAxis(w, 0, w.shape()[0] / groups);
  Tensor source = x;
  if (std::ranges::any_of(slides, [](const Slide& slide) { return slide.taps > 1; })) {
    LayOutForFragments(graph, source, weights, dtype);
  }
  for (size_t i = 0; i < slides.size(); ++i) weights = WithNewAxis(weights, 3);
  const Tensor sums = ConvolveGroups(graph, source, weights, slides, dtype);
  return source == x ? sums : graph.Copy(sums, layout);
}

Tensor ConvolveTransposed(Graph& graph, const Tensor& x, const Tensor& w, const Slides& slides,
                          int64_t groups, DType dtype) {
  const Layout layout = LayoutOfConvolution(x, w.shape()[1] * groups, slides, dtype);
  if (layout.count() == 0 || x.layout.count() == 0)
    return Filled(graph, Scalar(false), dtype, layout);
  constexpr int64_t kMostLaunches = 1 << 16;
  std::vector<std::vector<Phase>> phases;
  int64_t combinations = 1;
  bool covers_all = true;
  for (const Slide& slide : slides) {
    int64_t covered = 0;
    for (const Phase& phase : phases.emplace_back(PhasesOf(slide))) covered += phase.width;
    covers_all = covers_all && covered == std::min(slide.stride, slide.count);
    combinations *= std::ssize(phases.back());
    if (combinations > kMostLaunches) {
      Fail(SW_UNSUPPORTED, "these strides and dilations need more than ", kMostLaunches,
           " launches");
    }
  }
  Tensor result =
      covers_all ? graph.Temporary(dtype, layout) : Filled(graph, Scalar(false), dtype, layout);
  Tensor grouped = WithSplitAxis(w, 0, w.shape()[0] / groups);
  grouped.layout = MoveAxis(grouped.layout, 2, 1);
  Tensor source = x;
  LayOutForFragments(graph, source, grouped, dtype);
  for (int64_t combination = 0; combination < combinations; ++combination) {
    absl::InlinedVector<Phase, 3> chosen;
    int64_t rest = combination;
    for (const std::vector<Phase>& along : phases) {
      chosen.push_back(along[TakeDigit(rest, std::ssize(along))]);
    }
    AssignPhase(graph, source, grouped, slides, chosen, result);
  }
  return result;
}

Tensor Pool(Graph& graph, const Tensor& x, const Slides& slides, const Scalar& fill,
            Reduction reduction, DType dtype) {
  Dims shape = x.shape();
  std::ranges::transform(slides, shape.end() - slides.size(), &Slide::count);
  CheckShape(shape, ItemSize(dtype));
  const Layout layout = Layout::Dense(shape, OrderOf(x));
  if (layout.count() == 0) return graph.Temporary(dtype, layout);
  const Tensor windows = Windows(Covered(graph, x, slides, fill, OrderOf(x)), slides);
  CheckShape(windows.shape(), 1);
  Tensor reduced = graph.Reduce(dtype, {windows, dtype},
                                LastAxes(slides.size(), windows.layout.rank()), reduction);
  reduced.layout.shape.resize(shape.size());
  reduced.layout.strides.resize(shape.size());
  return AsMap(graph, reduced, layout);
}

}  // namespace sw
