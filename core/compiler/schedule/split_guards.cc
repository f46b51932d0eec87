#include "core/compiler/schedule/split_guards.h"

#include <algorithm>
#include <cstdlib>

#include "core/compiler/fusion/join_cost.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// Edges in many places along several loops would otherwise multiply the kernels without limit.
constexpr size_t kMostParts = 32;

// The first and the last place of a guard's edge, as the inner loops move it.
std::array<Bound, 2> EdgesOf(const Term& guard, const LoopNest& nest) {
  const Reach reach = nest.InnerReachOf(guard.access);
  const auto moved = [&](int64_t distance) {
    return Bound{{.offset = guard.access.offset + distance, .strides = guard.access.strides},
                 guard.kind == Term::Kind::kUpperBound};
  };
  return {moved(reach.highest), moved(reach.lowest)};
}

// The nest over a box of its iterations, with the guards that the box decides folded away.
class Restriction {
 public:
  Restriction(const LoopNest& whole, Box box) : part_(whole), box_(std::move(box)) {}

  LoopNest Run() && {
    for (Term& term : std::exchange(part_.terms, {})) {
      Renumber(term, renumbered_);
      renumbered_.push_back(Fold(std::move(term)));
    }
    for (Store& store : part_.stores) Renumber(store, renumbered_);
    DropDeadTerms(part_);
    part_.extents = box_.extents;
    for (Access* access : part_.Accesses()) *access = box_.Rebased(*access);
    return std::move(part_);
  }

 private:
  // What a decided guard becomes. The first is also an absent input.
  static constexpr int kAlways = -1;
  static constexpr int kNever = -2;

  std::optional<bool> Decide(const Term& guard) const {
    const auto [first, last] = EdgesOf(guard, part_);
    const std::optional<bool> holds = box_.Decides(first);
    return holds == box_.Decides(last) ? holds : std::nullopt;
  }

  int Fold(Term term) {
    const auto [first, second, third] = term.inputs;
    if (term.is_bound()) {
      const std::optional<bool> holds = Decide(term);
      if (first == kNever || holds == false) return kNever;
      if (holds == true) return first;
    } else if (term.kind == Term::Kind::kSelect && first < 0) {
      return first == kAlways ? second : third;
    } else if (term.reads_memory() && (first == kNever || second == kNever)) {
      return part_.Add({.kind = Term::Kind::kScalar, .dtype = term.dtype, .scalar = false});
    } else if (term.kind == Term::Kind::kGuardedLoad && first == kAlways) {
      term.kind = Term::Kind::kLoad;
    }
    return part_.Add(std::move(term));
  }

  LoopNest part_;
  const Box box_;
  std::vector<int> renumbered_;
};

struct Cut {
  size_t loop;
  int64_t index;
};

// Outer loops are cut first, which leaves the longest runs of memory.
std::optional<Cut> FindCut(const LoopNest& nest) {
  const auto stride = [&](size_t loop) { return std::abs(nest.stores[0].access.strides[loop]); };
  std::optional<Cut> best;
  for (const Term& term : nest.terms) {
    if (!term.is_bound()) continue;
    for (const Bound& edge : EdgesOf(term, nest)) {
      const std::optional<size_t> loop = edge.Loop();
      const int64_t index = -edge.position.offset;
      if (!loop || index <= 0 || index >= nest.extents[*loop]) continue;
      if (!best || stride(*loop) > stride(best->loop)) best = {*loop, index};
    }
  }
  if (!best || !IsWorthSplitting({nest.extents, nest.stores[0].access.strides}))
    return std::nullopt;
  return best;
}

// `room` is the number of cuts that may still be made.
void SplitAlong(const LoopNest& nest, Cut cut, size_t& room, std::vector<LoopNest>& parts) {
  --room;
  Box before{Dims(nest.extents.size()), nest.extents};
  Box after = before;
  before.extents[cut.loop] = after.first[cut.loop] = cut.index;
  after.extents[cut.loop] -= cut.index;
  for (const Box& box : {before, after}) {
    LoopNest part = Restriction(nest, box).Run();
    if (const std::optional<Cut> next = room > 0 ? FindCut(part) : std::nullopt) {
      SplitAlong(part, *next, room, parts);
    } else {
      parts.push_back(std::move(part));
    }
  }
}

}  // namespace

std::vector<LoopNest> SplitAtGuards(const LoopNest& nest, const DeviceTraits& device) {
  std::vector<LoopNest> parts;
  if (!device.is_host() || !nest.is_map()) return parts;
  size_t room = kMostParts - 1;
  if (const std::optional<Cut> cut = FindCut(nest)) SplitAlong(nest, *cut, room, parts);
  return parts;
}

}  // namespace sw
