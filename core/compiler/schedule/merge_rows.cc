// Joins reductions over the same rows, and the maps around them, into one nest of rows (merge.h).

#include <algorithm>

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
  RowJoiner(const LoopNest& anchor, size_t most_terms) : joined_{.divisor = anchor.divisor} {
    joined_.terms.reserve(most_terms);
    for (const int64_t axis : LongAxes(anchor)) {
      if (anchor.IsReduced(axis)) joined_.reduced_axes |= uint64_t{1} << joined_.extents.size();
      joined_.extents.push_back(anchor.extents[axis]);
    }
  }

  bool Append(const LoopNest& nest) {
    if (nest.position_term >= 0 || !MatchAxes(nest)) return false;
    absl::InlinedVector<int, 32> renumbered;
    for (Term term : nest.terms) {
      for (int& input : term.inputs) input = input < 0 ? input : renumbered[input];
      if (term.has_access()) term.access = InJoinedAxes(term.access);
      const std::optional<int> number = AddTerm(std::move(term));
      if (!number) return false;
      renumbered.push_back(*number);
    }
    absl::InlinedVector<Store, 2> stores;
    for (const Store& store : nest.stores) {
      int term = renumbered[store.term];
      if (nest.reduction) {
        term = joined_.Share({.kind = Term::Kind::kReduce,
                              .dtype = store.access.dtype,
                              .inputs = {term, -1, -1},
                              .reduction = *nest.reduction});
      }
      stores.push_back({InJoinedAxes(store.access), term});
    }
    joined_.stores.insert(joined_.stores.begin(), stores.begin(), stores.end());
    joined_.NoteOps(nest.ops);
    joined_.cost += nest.cost;
    return true;
  }

  std::optional<LoopNest> Finish() && {
    return joined_.has_rows() ? std::optional(std::move(joined_)) : std::nullopt;
  }

 private:
  // Matches the nest's axes with the joined nest's: with all of them, or, if the nest has one
  // element for each row, with those that are not reduced.
  bool MatchAxes(const LoopNest& nest) {
    const Dims theirs = LongAxes(nest);
    const bool visits_elements = theirs.size() == joined_.extents.size();
    if (nest.reduction && !visits_elements) return false;
    axes_.clear();
    size_t next = 0;
    for (size_t axis = 0; axis < joined_.extents.size(); ++axis) {
      if (!visits_elements && joined_.IsReduced(axis)) {
        axes_.push_back(-1);
        continue;
      }
      if (next == theirs.size() || nest.extents[theirs[next]] != joined_.extents[axis] ||
          (nest.reduction && nest.IsReduced(theirs[next]) != joined_.IsReduced(axis))) {
        return false;
      }
      axes_.push_back(theirs[next++]);
    }
    return next == theirs.size();
  }

  Access InJoinedAxes(const Access& access) const {
    Access moved{access.storage, access.dtype, access.offset};
    for (const int64_t axis : axes_) moved.strides.push_back(axis < 0 ? 0 : access.strides[axis]);
    return moved;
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
};

}  // namespace

std::optional<LoopNest> JoinRows(std::span<const LoopNest* const> nests, const LoopNest& anchor) {
  size_t most_terms = 0;
  for (const LoopNest* nest : nests) most_terms += nest->terms.size() + nest->stores.size();
  RowJoiner joiner(anchor, most_terms);
  for (const LoopNest* nest : nests) {
    if (!joiner.Append(*nest)) return std::nullopt;
  }
  return std::move(joiner).Finish();
}

}  // namespace sw
