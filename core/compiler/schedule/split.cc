#include "core/compiler/schedule/split.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/graph/conversion.h"

namespace sw {
namespace {

// The nest's extents with one element along the reduced axes.
Dims ResultExtents(const LoopNest& nest) {
  Dims extents = nest.extents;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (nest.IsReduced(axis)) extents[axis] = 1;
  }
  return extents;
}

Layout WithoutUnitStrides(Layout layout) {
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] == 1) layout.strides[axis] = 0;
  }
  return layout;
}

// The nest's axes and then the chunks, laid out so that neighbouring work-items write adjacent
// elements. Each of a tile's packed rows has partial results of its own.
Layout LayoutOfPartials(const LoopNest& nest, const Schedule& schedule) {
  Dims extents = ResultExtents(nest);
  Dims order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  size_t place = nest.IsReduced(schedule.lane_axis) ? order.size() : 0;
  if (schedule.packed_rows > 0) {
    extents[schedule.lane_axis] = schedule.packed_rows;
    place = schedule.lane_axis;
  }
  order.insert(order.begin() + static_cast<ptrdiff_t>(place), std::ssize(extents));
  extents.push_back(schedule.chunks);
  return WithoutUnitStrides(Layout::Dense(extents, order));
}

// Gives the nest its `first_hit`, and returns the nest that sets that to a number past all chunks.
LoopNest AddFirstHit(LoopNest& nest, const Schedule& schedule, Graph& graph) {
  const DType dtype = schedule.index_type;
  const Layout layout = WithoutUnitStrides(Layout::RowMajor(ResultExtents(nest)));
  nest.first_hit = {graph.Temporary(dtype, layout).storage, dtype, 0, layout.strides};
  LoopNest fill{.ops = {"start of search"}, .extents = layout.shape};
  const int none =
      fill.Add({.kind = Term::Kind::kScalar, .dtype = dtype, .scalar = schedule.chunks});
  fill.stores.push_back({*nest.first_hit, none});
  return fill;
}

// Moves the epilogue to a nest that reduces the partial results, and returns that nest.
LoopNest SplitOffEpilogue(LoopNest& nest, const Schedule& schedule, Graph& graph) {
  const Layout layout = LayoutOfPartials(nest, schedule);
  LoopNest rest{.kind = LoopNest::Kind::kReduction,
                .ops = {"partial results"},
                .extents = layout.shape,
                .reduced_axes = nest.reduced_axes | uint64_t{1} << nest.extents.size(),
                .inner_loops = nest.inner_loops,
                .stores = std::exchange(nest.stores, {})};
  const auto pass_on = [&](int term) {
    const DType dtype = nest.terms[term].dtype;
    const Access partials{graph.Temporary(dtype, layout).storage, dtype, 0, layout.strides};
    nest.stores.push_back({partials, term});
    return rest.AddLoad(partials);
  };
  std::vector<int> numbers(nest.terms.size());
  for (int t = 0; t < std::ssize(numbers); ++t) {
    Term term = nest.terms[t];
    Renumber(term, numbers);
    if (term.has_access()) term.access.strides.push_back(0);
    if (term.is_reduction()) {
      const DType type = AccumulatorType(nest.terms[nest.terms[t].inputs[0]].dtype);
      const bool finds_position = term.reduction.finds_position;
      nest.terms[t].reduction.averages = false;
      nest.terms[t].dtype = finds_position ? schedule.index_type : type;
      const Term extreme{.kind = Term::Kind::kExtreme, .dtype = type, .inputs = {t, -1, -1}};
      term.inputs[0] = pass_on(finds_position ? nest.Add(extreme) : t);
      if (finds_position) term.inputs[1] = pass_on(t);
      ++rest.cost;
    }
    numbers[t] = rest.Add(std::move(term));
  }
  for (Store& store : rest.stores) {
    Renumber(store, numbers);
    store.access.strides.push_back(0);
  }
  // The schedule knows the first nest's terms by number, so that nest keeps its dead ones.
  DropDeadTerms(rest);
  if (std::ranges::none_of(rest.terms, &Term::inner_axes)) rest.inner_loops.clear();
  return rest;
}

}  // namespace

Split SplitReduction(LoopNest& nest, const Schedule& schedule, Graph& graph) {
  if (nest.is_map() || (schedule.chunks == 1 && schedule.packed_rows == 0)) return {};
  // Fewer chunks take less time than the further kernel.
  constexpr int64_t kFewestChunksToSkip = 8;
  Split split{.after = SplitOffEpilogue(nest, schedule, graph)};
  if (schedule.exits_early && schedule.chunks >= kFewestChunksToSkip) {
    split.before = AddFirstHit(nest, schedule, graph);
  }
  return split;
}

}  // namespace sw
