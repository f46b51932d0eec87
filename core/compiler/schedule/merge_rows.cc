// Joins reductions over the same rows, and the maps around them, into one nest (merge.h).

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/compiler/schedule/merge.h"

namespace sw {
namespace {

// The axes that have more than one element.
Dims LongAxes(const LoopNest& nest) {
  Dims axes;
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    if (nest.extents[axis] > 1) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes;
}

class RowJoiner {
 public:
  RowJoiner(const LoopNest& anchor, size_t most_terms) {
    joined_.terms.reserve(most_terms);
    for (const int64_t axis : LongAxes(anchor)) {
      if (anchor.IsReduced(axis)) joined_.reduced_axes |= uint64_t{1} << joined_.extents.size();
      joined_.extents.push_back(anchor.extents[axis]);
    }
  }

  bool Append(const LoopNest& nest) {
    const size_t first_loop = joined_.inner_loops.size();
    if (!MatchAxes(nest) || first_loop + nest.inner_loops.size() > kMostInnerLoops) return false;
    joined_.inner_loops.insert(joined_.inner_loops.end(), nest.inner_loops.begin(),
                               nest.inner_loops.end());
    absl::InlinedVector<int, 32> numbers;
    for (Term term : nest.terms) {
      Renumber(term, numbers);
      if (term.has_access()) term.access = InJoinedAxes(term.access, first_loop);
      term.inner_axes <<= first_loop;
      const std::optional<int> number = AddTerm(std::move(term));
      if (!number) return false;
      numbers.push_back(*number);
    }
    NoteMemoryOrder(numbers);
    absl::InlinedVector<Store, 2> stores;
    for (const Store& store : nest.stores) {
      stores.push_back({InJoinedAxes(store.access, first_loop), numbers[store.term]});
    }
    joined_.stores.insert(joined_.stores.begin(), stores.begin(), stores.end());
    joined_.NoteOps(nest.ops);
    joined_.cost += nest.cost;
    return true;
  }

  std::optional<LoopNest> Finish(const std::function<bool(int storage)>& is_read_later) && {
    if (joined_.reduced_axes == 0) return std::nullopt;
    // In one pass, each element would have to compute what a nest stores for the whole row.
    const std::vector<bool> is_reduced = joined_.ReducedTerms();
    const bool needs_sweeps = std::ranges::any_of(joined_.stores, [&](const Store& store) {
      return HasElements(store) ? is_read_later(store.access.storage) : is_reduced[store.term];
    });
    joined_.kind =
        needs_sweeps || has_mixed_orders_ ? LoopNest::Kind::kRows : LoopNest::Kind::kReduction;
    std::erase_if(joined_.stores,
                  [&](const Store& store) { return !is_read_later(store.access.storage); });
    return std::move(joined_);
  }

 private:
  // Matches the nest's axes with the joined nest's: with all of them, or, if the nest has one
  // element for each row, with those that are not reduced.
  bool MatchAxes(const LoopNest& nest) {
    const Dims theirs = LongAxes(nest);
    const bool visits_elements = theirs.size() == joined_.extents.size();
    if (!nest.is_map() && !visits_elements) return false;
    axes_.clear();
    size_t next = 0;
    for (size_t axis = 0; axis < joined_.extents.size(); ++axis) {
      if (!visits_elements && joined_.IsReduced(axis)) {
        axes_.push_back(-1);
        continue;
      }
      if (next == theirs.size() || nest.extents[theirs[next]] != joined_.extents[axis] ||
          (!nest.is_map() && nest.IsReduced(theirs[next]) != joined_.IsReduced(axis))) {
        return false;
      }
      axes_.push_back(theirs[next++]);
    }
    return next == theirs.size();
  }

  Access InJoinedAxes(const Access& access, size_t first_loop) const {
    Access moved{access.storage, access.dtype, access.offset};
    for (const int64_t axis : axes_) moved.strides.push_back(axis < 0 ? 0 : access.strides[axis]);
    if (access.inner_strides.empty()) return moved;
    moved.inner_strides = access.inner_strides;
    moved.inner_strides.insert(moved.inner_strides.begin(), first_loop, 0);
    return moved;
  }

  bool HasElements(const Store& store) const {
    return (store.access.VaryingAxes() & joined_.reduced_axes) != 0;
  }

  // Nests that run through memory along different axes would slow each other down in one pass.
  void NoteMemoryOrder(std::span<const int> terms) {
    Dims strides(joined_.extents.size());
    for (const int t : terms) {
      const Access& access = joined_.terms[t].access;
      if (!joined_.terms[t].reads_memory() || (access.VaryingAxes() & joined_.reduced_axes) == 0) {
        continue;
      }
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        strides[axis] = std::max(strides[axis], std::abs(access.strides[axis]));
      }
    }
    const auto innermost = std::ranges::min_element(strides, {}, [](int64_t stride) {
      return stride == 0 ? std::numeric_limits<int64_t>::max() : stride;
    });
    if (innermost == strides.end() || *innermost == 0) return;
    const ptrdiff_t axis = innermost - strides.begin();
    has_mixed_orders_ = has_mixed_orders_ || axis != innermost_.value_or(axis);
    innermost_ = axis;
  }

  // Store-to-load forwarding: a load of what an earlier nest stores in the same iteration becomes
  // the stored term. Any other read of that storage prevents the join.
  std::optional<int> AddTerm(Term term) {
    const auto source = std::ranges::find_if(joined_.stores, [&](const Store& store) {
      return term.reads_memory() && store.access.storage == term.access.storage;
    });
    if (source == joined_.stores.end()) return joined_.Share(std::move(term));
    const bool is_same = term.kind == Term::Kind::kLoad && term.access == source->access;
    return is_same ? std::optional(source->term) : std::nullopt;
  }

  LoopNest joined_;
  Dims axes_;  // of the nest being appended
  std::optional<ptrdiff_t> innermost_;
  bool has_mixed_orders_ = false;
};

}  // namespace

std::optional<LoopNest> JoinRows(std::span<const LoopNest* const> nests, const LoopNest& anchor,
                                 const std::function<bool(int storage)>& is_read_later) {
  size_t most_terms = 0;
  for (const LoopNest* nest : nests) most_terms += nest->terms.size();
  RowJoiner joiner(anchor, most_terms);
  for (const LoopNest* nest : nests) {
    if (!joiner.Append(*nest)) return std::nullopt;
  }
  return std::move(joiner).Finish(is_read_later);
}

}  // namespace sw
