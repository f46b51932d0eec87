#include "core/compiler/fusion/loop_nest.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

namespace sw {
namespace {

// The strides by which Simplify orders the axes. A nest that reduces is ordered by the loads of its
// elements. A map is ordered by its first store, so that workgroups do not share cache lines of the
// output. A scatter keeps its order, since its strides say little about its addresses.
Dims GuidingStrides(const LoopNest& nest) {
  Dims strides(nest.extents.size());
  const auto follow = [&](const Access& access) {
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      strides[axis] = std::max(strides[axis], std::abs(access.strides[axis]));
    }
  };
  if (nest.is_map()) {
    if (nest.stores.front().offset_term < 0) follow(nest.stores.front().access);
    return strides;
  }
  const std::vector<bool> is_reduced = nest.ReducedTerms();
  for (size_t t = 0; t < nest.terms.size(); ++t) {
    if (is_reduced[t] && nest.terms[t].reads_memory()) follow(nest.terms[t].access);
  }
  return strides;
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
         a.reduction.combine == b.reduction.combine &&
         a.reduction.averages == b.reduction.averages && a.inner_axes == b.inner_axes;
}

template <typename MaybeConstAccess, typename Nest>
auto AccessesOf(Nest& nest) {
  absl::InlinedVector<MaybeConstAccess*, 16> accesses;
  for (auto& term : nest.terms) {
    if (term.has_access()) accesses.push_back(&term.access);
  }
  for (auto& store : nest.stores) accesses.push_back(&store.access);
  if (nest.first_hit) accesses.push_back(&*nest.first_hit);
  return accesses;
}

}  // namespace

uint64_t Access::VaryingAxes() const {
  uint64_t axes = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) axes |= uint64_t{1} << axis;
  }
  for (size_t loop = 0; loop < inner_strides.size(); ++loop) {
    if (inner_strides[loop] != 0) axes |= InnerAxis(loop);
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
    varying.push_back(axes & ~(term.is_reduction() ? reduced_axes : term.inner_axes));
  }
  return varying;
}

std::vector<int> LoopNest::Reductions() const {
  std::vector<int> reductions;
  for (int t = 0; t < std::ssize(terms); ++t) {
    if (terms[t].is_reduction()) reductions.push_back(t);
  }
  return reductions;
}

std::vector<bool> LoopNest::TermsBehind(std::span<const int> roots,
                                        const std::function<bool(int term)>& is_given) const {
  std::vector<bool> is_needed(terms.size());
  const auto need = [&](int term) {
    if (term >= 0) is_needed[term] = true;
  };
  std::ranges::for_each(roots, need);
  for (auto t = static_cast<int>(terms.size()); t-- > 0;) {
    if (is_needed[t] && !(is_given && is_given(t))) std::ranges::for_each(terms[t].inputs, need);
  }
  return is_needed;
}

std::vector<bool> LoopNest::ReducedTerms() const {
  absl::InlinedVector<int, 8> inputs;
  for (const Term& term : terms) {
    if (term.is_reduction()) inputs.insert(inputs.end(), term.inputs.begin(), term.inputs.end());
  }
  return TermsBehind(inputs);
}

int64_t LoopNest::InnerIterations(uint64_t axes) const {
  int64_t iterations = 1;
  for (size_t loop = 0; loop < inner_loops.size(); ++loop) {
    if ((axes & InnerAxis(loop)) != 0) iterations *= inner_loops[loop].extent;
  }
  return iterations;
}

Reach LoopNest::InnerReachOf(const Access& access) const {
  Dims lengths;
  for (const InnerLoop& loop : std::span(inner_loops).first(access.inner_strides.size())) {
    lengths.push_back(loop.extent);
  }
  return ReachOf(lengths, access.inner_strides);
}

Reach LoopNest::WholeReachOf(const Access& access) const {
  const Reach outer = ReachOf(extents, access.strides);
  const Reach inner = InnerReachOf(access);
  return {outer.lowest + inner.lowest, outer.highest + inner.highest};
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
  const Dims guides = GuidingStrides(nest);
  std::ranges::sort(order, {}, [&](int64_t axis) {
    return std::tuple(nest.has_rows() && nest.IsReduced(axis), -guides[axis], axis);
  });

  const bool is_single = order.empty();
  Regroup(nest, {&order, 1});
  if (!is_single) return;
  // A single element uses the kernel that a contiguous run would.
  for (Access* access : nest.Accesses()) access->strides = {1};
}

std::vector<Dims> Regroup(LoopNest& nest, std::span<const Dims> groups) {
  const auto accesses = nest.Accesses();
  const auto is_one_run = [&](int64_t outer, int64_t inner) {
    return nest.IsReduced(outer) == nest.IsReduced(inner) &&
           std::ranges::all_of(accesses, [&](const Access* access) {
             return access->strides[outer] == access->strides[inner] * nest.extents[inner];
           });
  };
  std::vector<Dims> regrouped(groups.size());
  Dims extents;
  Dims innermost;  // the old axis that gives each new one its strides, or -1
  for (size_t g = 0; g < groups.size(); ++g) {
    const auto add = [&](int64_t axis, int64_t extent) {
      regrouped[g].push_back(std::ssize(extents));
      extents.push_back(extent);
      innermost.push_back(axis);
    };
    for (const int64_t axis : groups[g]) {
      if (nest.extents[axis] == 1) continue;
      if (!regrouped[g].empty() && is_one_run(innermost.back(), axis)) {
        extents.back() *= nest.extents[axis];
        innermost.back() = axis;
      } else {
        add(axis, nest.extents[axis]);
      }
    }
    if (regrouped[g].empty()) add(-1, 1);
  }

  for (Access* access : accesses) {
    Dims strides;
    for (const int64_t axis : innermost) strides.push_back(axis < 0 ? 0 : access->strides[axis]);
    access->strides = std::move(strides);
  }
  uint64_t reduced_axes = 0;
  for (size_t axis = 0; axis < innermost.size(); ++axis) {
    if (innermost[axis] >= 0 && nest.IsReduced(innermost[axis]))
      reduced_axes |= uint64_t{1} << axis;
  }
  nest.reduced_axes = reduced_axes;
  nest.extents = std::move(extents);
  return regrouped;
}

void DropDeadTerms(LoopNest& nest) {
  std::vector<int> stored;
  for (const Store& store : nest.stores) {
    stored.insert(stored.end(), {store.term, store.offset_term, store.condition_term});
  }
  const std::vector<bool> is_live = nest.TermsBehind(stored);
  std::vector<Term> terms = std::exchange(nest.terms, {});
  std::vector<int> numbers(terms.size());
  for (size_t t = 0; t < terms.size(); ++t) {
    if (!is_live[t]) continue;
    Renumber(terms[t], numbers);
    numbers[t] = nest.Add(std::move(terms[t]));
  }
  for (Store& store : nest.stores) Renumber(store, numbers);
}

void Renumber(Term& term, std::span<const int> numbers) {
  for (int& input : term.inputs) input = input < 0 ? input : numbers[input];
}

void Renumber(Store& store, std::span<const int> numbers) {
  for (int* term : {&store.term, &store.offset_term, &store.condition_term}) {
    if (*term >= 0) *term = numbers[*term];
  }
}

}  // namespace sw
