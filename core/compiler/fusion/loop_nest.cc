#include "core/compiler/fusion/loop_nest.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

namespace sw {
namespace {

// The stride by which Simplify orders an axis. A nest that reduces is ordered by its loads. A map
// is ordered by its first store, so that workgroups do not share cache lines of the output. A
// scatter keeps its order, since its strides say little about its addresses.
int64_t GuidingStride(const LoopNest& nest, int64_t axis) {
  if (nest.stores.front().offset_term >= 0) return 0;
  if (!nest.reduction && !nest.has_rows()) {
    return std::abs(nest.stores.front().access.strides[axis]);
  }
  int64_t stride = 0;
  for (const Term& term : nest.terms) {
    if (!term.reads_memory()) continue;
    stride = std::max(stride, std::abs(term.access.strides[axis]));
  }
  return stride;
}

// Compares doubles by their bits, since +0 == -0. Complex literals are never shared.
bool IsSame(const Scalar& a, const Scalar& b) {
  if (a != b || std::holds_alternative<Complex>(a)) return false;
  const auto* number = std::get_if<double>(&a);
  return number == nullptr ||
         std::bit_cast<uint64_t>(*number) == std::bit_cast<uint64_t>(std::get<double>(b));
}

bool IsSame(const Term& a, const Term& b) {
  return a.kind == b.kind && a.inputs == b.inputs && a.dtype == b.dtype &&
         a.function == b.function && a.access == b.access && IsSame(a.scalar, b.scalar) &&
         a.reduction.combine == b.reduction.combine && a.reduction.averages == b.reduction.averages;
}

template <typename MaybeConstAccess, typename Nest>
auto AccessesOf(Nest& nest) {
  absl::InlinedVector<MaybeConstAccess*, 16> accesses;
  for (auto& term : nest.terms) {
    if (term.has_access()) accesses.push_back(&term.access);
  }
  for (auto& store : nest.stores) accesses.push_back(&store.access);
  return accesses;
}

}  // namespace

uint64_t Access::VaryingAxes() const {
  uint64_t axes = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) axes |= uint64_t{1} << axis;
  }
  return axes;
}

int LoopNest::Share(Term term) {
  for (size_t i = terms.size(); i-- > 0;) {
    if (IsSame(terms[i], term)) return static_cast<int>(i);
  }
  return Add(std::move(term));
}

void LoopNest::NoteOps(std::span<const std::string_view> names) {
  constexpr size_t kMostNames = 16;
  for (const std::string_view name : names) {
    if (name.empty() || ops.size() > kMostNames || std::ranges::count(ops, name) > 0) continue;
    ops.push_back(ops.size() < kMostNames ? name : "...");
  }
}

std::vector<uint64_t> LoopNest::VaryingAxes() const {
  std::vector<uint64_t> varying;
  varying.reserve(terms.size());
  for (const Term& term : terms) {
    uint64_t axes = term.access.VaryingAxes();
    for (const int input : term.inputs) axes |= input < 0 ? 0 : varying[input];
    varying.push_back(term.kind == Term::Kind::kReduce ? axes & ~reduced_axes : axes);
  }
  return varying;
}

absl::InlinedVector<Access*, 16> LoopNest::Accesses() { return AccessesOf<Access>(*this); }

absl::InlinedVector<const Access*, 16> LoopNest::Accesses() const {
  return AccessesOf<const Access>(*this);
}

void Simplify(LoopNest& nest) {
  Dims order;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    if (nest.extents[axis] > 1) order.push_back(static_cast<int64_t>(axis));
  }
  std::ranges::sort(order, {}, [&](int64_t axis) {
    return std::tuple(nest.has_rows() && nest.IsReduced(axis), -GuidingStride(nest, axis), axis);
  });

  const auto accesses = nest.Accesses();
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
