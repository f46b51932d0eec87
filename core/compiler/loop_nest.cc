#include "core/compiler/loop_nest.h"

#include <algorithm>
#include <cstdlib>

namespace sw {
namespace {

// A reduction follows what it reads. Anything else follows what it writes, so that workgroups do
// not share cache lines of the output; but a scatter's strides say little, so it keeps its order.
int64_t GuidingStride(const LoopNest& nest, int64_t axis) {
  if (nest.stores.front().offset_term >= 0) return 0;
  if (!nest.reduction) return std::abs(nest.stores.front().access.strides[axis]);
  int64_t stride = 0;
  for (const Term& term : nest.terms) {
    if (!term.reads_memory()) continue;
    stride = std::max(stride, std::abs(term.access.strides[axis]));
  }
  return stride;
}

}  // namespace

std::vector<Access*> LoopNest::Accesses() {
  std::vector<Access*> accesses;
  for (Term& term : terms) {
    if (term.has_access()) accesses.push_back(&term.access);
  }
  for (Store& store : stores) accesses.push_back(&store.access);
  return accesses;
}

std::vector<const Access*> LoopNest::Accesses() const {
  const std::vector<Access*> accesses = const_cast<LoopNest*>(this)->Accesses();
  return {accesses.begin(), accesses.end()};
}

void Simplify(LoopNest& nest) {
  Dims order;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    if (nest.extents[axis] > 1) order.push_back(static_cast<int64_t>(axis));
  }
  std::ranges::sort(order, {},
                    [&](int64_t axis) { return std::pair(-GuidingStride(nest, axis), axis); });

  const std::vector<Access*> accesses = nest.Accesses();
  const auto is_one_run = [&](int64_t outer, int64_t inner) {
    return nest.IsReduced(outer) == nest.IsReduced(inner) &&
           std::ranges::all_of(accesses, [&](const Access* access) {
             return access->strides[outer] == access->strides[inner] * nest.extents[inner];
           });
  };
  Dims extents;
  Dims innermost;  // the old axis that gives each new one its strides
  for (const int64_t axis : order) {
    if (!innermost.empty() && is_one_run(innermost.back(), axis)) {
      extents.back() *= nest.extents[axis];
      innermost.back() = axis;
    } else {
      extents.push_back(nest.extents[axis]);
      innermost.push_back(axis);
    }
  }

  for (Access* access : accesses) {
    Dims strides;
    for (const int64_t axis : innermost) strides.push_back(access->strides[axis]);
    // A single element uses the kernel that a contiguous run would.
    access->strides = strides.empty() ? Dims{1} : strides;
  }
  uint64_t reduced_axes = 0;
  for (size_t axis = 0; axis < innermost.size(); ++axis) {
    if (nest.IsReduced(innermost[axis])) reduced_axes |= uint64_t{1} << axis;
  }
  nest.reduced_axes = reduced_axes;
  nest.extents = extents.empty() ? Dims{1} : extents;
}

}  // namespace sw
