#include "core/io/gaps.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "stridewise/view.h"

namespace sw::io {
namespace {

// Here no stride is negative, and an axis of extent 1 has the stride 0.
using Layouts = std::vector<Layout>;

int64_t LengthOf(const Layout& layout) { return ReachOf(layout.shape, layout.strides).highest + 1; }

int64_t LargestStride(const Layout& layout) {
  return layout.rank() == 0 ? 0 : std::ranges::max(layout.strides);
}

std::vector<size_t> OrderByOffset(const Layouts& layouts) {
  std::vector<size_t> order(layouts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return layouts[i].offset; });
  return order;
}

// Whether a reshape can merge the same pairs of axes in both.
bool MergeAlike(const Layout& a, const Layout& b) {
  for (size_t outer = 0; outer < a.rank(); ++outer) {
    for (size_t inner = 0; inner < a.rank(); ++inner) {
      const auto merge = [&](const Layout& layout) {
        return layout.strides[outer] == layout.strides[inner] * layout.shape[inner];
      };
      if (merge(a) != merge(b)) return false;
    }
  }
  return true;
}

// The memory as a matrix: each layout is the sum of its moves across the rows and within one.
struct Rows {
  Layouts across;  // counted in rows
  Layouts within;
};

// A column where a row may start without cutting a layout in two.
std::optional<int64_t> FindRowStart(const Layouts& within, int64_t pitch) {
  int64_t end = 0;  // at first, of what wraps around from the row before
  for (const Layout& layout : within) end = std::max(end, layout.offset + LengthOf(layout) - pitch);
  for (const size_t i : OrderByOffset(within)) {
    if (within[i].offset >= end) return within[i].offset;
    end = std::max(end, within[i].offset + LengthOf(within[i]));
  }
  return std::nullopt;
}

std::optional<Rows> CutIntoRows(const Layouts& layouts, int64_t pitch) {
  Rows rows{layouts, layouts};
  for (size_t i = 0; i < layouts.size(); ++i) {
    for (size_t axis = 0; axis < layouts[i].rank(); ++axis) {
      const int64_t stride = layouts[i].strides[axis];
      const bool crosses = stride % pitch == 0;
      rows.across[i].strides[axis] = crosses ? stride / pitch : 0;
      rows.within[i].strides[axis] = crosses ? 0 : stride;
    }
    rows.within[i].offset %= pitch;
  }
  const std::optional<int64_t> start = FindRowStart(rows.within, pitch);
  if (!start) return std::nullopt;
  for (size_t i = 0; i < layouts.size(); ++i) {
    const int64_t offset = layouts[i].offset + pitch - *start;
    rows.across[i].offset = offset / pitch;
    rows.within[i].offset = offset % pitch;
  }
  return rows;
}

Layouts JoinRows(const Rows& rows, int64_t pitch) {
  Layouts layouts = rows.within;
  for (size_t i = 0; i < layouts.size(); ++i) {
    layouts[i].offset += rows.across[i].offset * pitch;
    for (size_t axis = 0; axis < layouts[i].rank(); ++axis) {
      layouts[i].strides[axis] += rows.across[i].strides[axis] * pitch;
    }
  }
  return layouts;
}

// The likely distances between rows, from the largest down.
Dims PitchesOf(const Layouts& layouts) {
  Dims pitches = std::ranges::max(layouts, {}, LengthOf).strides;
  int64_t common = 0;
  for (const Layout& layout : layouts) common = std::gcd(common, LargestStride(layout));
  pitches.push_back(common);
  std::ranges::sort(pitches, std::greater());
  pitches.erase(std::ranges::find_if(pitches, [](int64_t pitch) { return pitch <= 1; }),
                pitches.end());
  return pitches;
}

int64_t Pack(Layouts& layouts, int depth);

// For layouts whose ranges overlap.
void NarrowRows(Layouts& layouts, int depth) {
  for (const int64_t pitch : PitchesOf(layouts)) {
    std::optional<Rows> rows = CutIntoRows(layouts, pitch);
    if (!rows) continue;
    const int64_t width = Pack(rows->within, depth + 1);
    // A spare element or two keep apart the axes that would otherwise come to merge.
    for (int64_t narrower = width; narrower <= std::min(width + 2, pitch); ++narrower) {
      Layouts joined = JoinRows(*rows, narrower);
      if (!std::ranges::equal(joined, layouts, MergeAlike)) continue;
      layouts = std::move(joined);
      return;
    }
    return;
  }
}

// Puts each run of overlapping layouts straight after the last, and returns the end.
int64_t Pack(Layouts& layouts, int depth) {
  const std::vector<size_t> order = OrderByOffset(layouts);
  int64_t total = 0;
  for (size_t first = 0; first < order.size();) {
    Layouts run;
    int64_t end = layouts[order[first]].offset + 1;
    for (size_t i = first; i < order.size() && layouts[order[i]].offset < end; ++i) {
      run.push_back(layouts[order[i]]);
      end = std::max(end, run.back().offset + LengthOf(run.back()));
    }
    if (depth < SW_MAX_RANK) NarrowRows(run, depth);
    const int64_t shift = total - std::ranges::min(run, {}, &Layout::offset).offset;
    for (Layout& layout : run) {
      layout.offset += shift;
      total = std::max(total, layout.offset + LengthOf(layout));
      layouts[order[first++]] = std::move(layout);
    }
  }
  return total;
}

}  // namespace

int64_t CloseGaps(std::vector<Layout>& layouts) {
  Layouts forward = layouts;
  for (Layout& layout : forward) {
    layout.offset += ReachOf(layout.shape, layout.strides).lowest;
    for (size_t axis = 0; axis < layout.rank(); ++axis) {
      layout.strides[axis] = layout.shape[axis] == 1 ? 0 : std::abs(layout.strides[axis]);
    }
  }
  const int64_t count = Pack(forward, 0);
  for (size_t i = 0; i < layouts.size(); ++i) {
    Layout& layout = layouts[i];
    for (size_t axis = 0; axis < layout.rank(); ++axis) {
      if (layout.shape[axis] == 1) continue;
      layout.strides[axis] = forward[i].strides[axis] * (layout.strides[axis] < 0 ? -1 : 1);
    }
    layout.offset = forward[i].offset - ReachOf(layout.shape, layout.strides).lowest;
  }
  return count;
}

}  // namespace sw::io
