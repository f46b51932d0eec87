// Inlines a reduction into its consumer, as inner loops (merge.h).

#include <algorithm>
#include <bit>
#include <utility>

#include "core/compiler/fusion/mapping.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/compiler/schedule/merge.h"
#include "core/compiler/schedule/reduction_shapes.h"
#include "core/compiler/schedule/unroll.h"

namespace sw {
namespace {

Tensor ResultOf(const LoopNest& reduction) {
  const Access& stored = reduction.stores[0].access;
  Layout layout{reduction.extents, stored.strides};
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    if (reduction.IsReduced(axis)) layout.shape[axis] = 1;
  }
  return {stored.storage, stored.dtype, std::move(layout)};
}

// Whether the nest has one store, which fills a temporary. A piece of a join does not.
bool FillsOneArray(const LoopNest& nest, const Graph& graph) {
  const Tensor result = ResultOf(nest);
  const auto bytes = static_cast<uint64_t>(result.layout.count()) * ItemSize(result.dtype);
  return nest.stores.size() == 1 && bytes == graph.storages()[result.storage].bytes;
}

// The loops that a reduction brings: its reduced axes, followed by its own inner loops.
std::vector<InnerLoop> LoopsOf(const LoopNest& reduction) {
  std::vector<InnerLoop> loops = reduction.inner_loops;
  int64_t cost = reduction.cost;
  for (size_t axis = reduction.extents.size(); axis-- > 0;) {
    if (!reduction.IsReduced(axis)) continue;
    loops.insert(loops.begin(), {reduction.extents[axis], static_cast<int>(cost)});
    cost *= reduction.extents[axis];
  }
  return loops;
}

// Finds loops of the consumer that the reduction can share, as a tuple. A load that feeds some
// inner loop cannot, since its value would be needed before the loops have ended.
std::optional<size_t> FindEqualLoops(const LoopNest& consumer, int load,
                                     std::span<const InnerLoop> loops) {
  std::optional<size_t> found;
  const std::vector<uint64_t> varying = consumer.VaryingAxes();
  for (int t = 0; t < std::ssize(consumer.terms); ++t) {
    const uint64_t axes = consumer.terms[t].inner_axes;
    if (axes == 0) continue;
    if ((varying[t] & kInnerAxes) != 0 || consumer.TermsBehind({&t, 1})[load]) return std::nullopt;
    const size_t first = std::countr_zero(axes) - kFirstInnerBit;
    const auto theirs = std::span(consumer.inner_loops).subspan(first, std::popcount(axes));
    if (std::ranges::equal(theirs, loops, {}, &InnerLoop::extent, &InnerLoop::extent))
      found = first;
  }
  return found;
}

class Inliner {
 public:
  // `mapping` leads from the consumer's loops to the axes of the reduction, and `first_loop` is the
  // inner loop that the first reduced axis becomes.
  Inliner(const LoopNest& reduction, Mapping mapping, size_t first_loop)
      : reduction_(reduction),
        mapping_(std::move(mapping)),
        first_loop_(first_loop),
        reduced_count_(std::popcount(reduction.reduced_axes)) {}

  // Adds the reduction's terms, and returns the one that has its result.
  int AddTo(LoopNest& nest) const {
    std::vector<int> numbers;
    numbers.reserve(reduction_.terms.size());
    for (Term term : reduction_.terms) {
      Renumber(term, numbers);
      if (term.has_access()) term.access = InConsumer(term.access);
      if (term.inner_axes != 0) term.inner_axes <<= first_loop_ + reduced_count_;
      if (term.is_reduction()) {
        term.kind = Term::Kind::kInnerReduce;
        term.inner_axes = InnerAxis(first_loop_) * ((uint64_t{1} << reduced_count_) - 1);
      }
      numbers.push_back(nest.Share(std::move(term)));
    }
    return numbers[reduction_.stores[0].term];
  }

 private:
  Access InConsumer(const Access& old) const {
    Access access =
        mapping_.Locate({old.storage, old.dtype, {reduction_.extents, old.strides, old.offset}});
    Dims& inner = access.inner_strides;
    inner.resize(first_loop_);
    for (size_t axis = 0; axis < old.strides.size(); ++axis) {
      if (reduction_.IsReduced(axis)) inner.push_back(old.strides[axis]);
    }
    inner.insert(inner.end(), old.inner_strides.begin(), old.inner_strides.end());
    while (!inner.empty() && inner.back() == 0) inner.pop_back();
    return access;
  }

  const LoopNest& reduction_;
  const Mapping mapping_;
  const size_t first_loop_;
  const size_t reduced_count_;
};

// Returns the consumer with the reduction in place of its term `load`.
std::optional<LoopNest> Inline(const LoopNest& reduction, const LoopNest& consumer, int load) {
  const Tensor result = ResultOf(reduction);
  std::optional<Mapping> mapping =
      Mapping::Find(consumer.terms[load].access, consumer.extents, result);
  const std::vector<InnerLoop> loops = LoopsOf(reduction);
  if (!mapping || consumer.inner_loops.size() + loops.size() > kMostInnerLoops) {
    return std::nullopt;
  }
  LoopNest nest = consumer;
  nest.terms.clear();
  nest.ops = reduction.ops;
  nest.NoteOps(consumer.ops);
  nest.cost +=
      reduction.cost * static_cast<int>(ElementCount(reduction.extents) / result.layout.count());
  const std::optional<size_t> shared = reduction.inner_loops.empty() && !loops.empty()
                                           ? FindEqualLoops(consumer, load, loops)
                                           : std::nullopt;
  for (size_t i = 0; i < loops.size(); ++i) {
    if (shared) {
      nest.inner_loops[*shared + i].cost += loops[i].cost;
    } else {
      nest.inner_loops.push_back(loops[i]);
    }
  }
  const size_t first_loop = shared.value_or(consumer.inner_loops.size());
  const int reduced = Inliner(reduction, *std::move(mapping), first_loop).AddTo(nest);
  std::vector<int> numbers;
  numbers.reserve(consumer.terms.size());
  for (Term term : consumer.terms) {
    Renumber(term, numbers);
    if (std::ssize(numbers) == load) {
      numbers.push_back(reduced);
    } else {
      // The members of a tuple share their loads, and what they compute from them.
      numbers.push_back(shared ? nest.Share(std::move(term)) : nest.Add(std::move(term)));
    }
  }
  for (Store& store : nest.stores) Renumber(store, numbers);
  return nest;
}

int FindLoad(const LoopNest& nest, int storage) {
  const auto load = std::ranges::find_if(nest.terms, [&](const Term& term) {
    return term.kind == Term::Kind::kLoad && term.access.storage == storage &&
           term.access.inner_strides.empty();
  });
  return load == nest.terms.end() ? -1 : static_cast<int>(load - nest.terms.begin());
}

// A consumer that broadcasts a value would repeat all the work for it. A reduction need not, if
// that is along one short axis, such as the components of a force.
std::optional<LoopNest> WithoutBroadcast(const LoopNest& consumer, const Access& load) {
  constexpr int64_t kMostComponents = 4;
  if (consumer.is_map() || !consumer.inner_loops.empty()) return std::nullopt;
  for (size_t axis = 0; axis < consumer.extents.size(); ++axis) {
    const int64_t extent = consumer.extents[axis];
    if (!consumer.IsReduced(axis) && load.strides[axis] == 0 && extent > 1 &&
        extent <= kMostComponents && consumer.stores.size() == 1) {
      return UnrollIntoTuple(consumer, axis);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<LoopNest> InlineReduction(const LoopNest& producer, const LoopNest& consumer,
                                        const Graph& graph) {
  const DeviceTraits& device = graph.device();
  const int storage = producer.stores[0].access.storage;
  const int load = FindLoad(consumer, storage);
  if (load < 0 || !FillsOneArray(producer, graph)) return std::nullopt;
  const int64_t results = ResultOf(producer).layout.count();
  std::optional<LoopNest> tuple;
  if (ElementCount(consumer.extents) > results) {
    // Only a nest's first store may be to a storage that is written again.
    if (graph.storages()[consumer.stores[0].access.storage].is_reassigned) return std::nullopt;
    tuple = WithoutBroadcast(consumer, consumer.terms[load].access);
    if (!tuple || ElementCount(tuple->extents) > results) return std::nullopt;
  } else if (producer.is_map()) {
    return std::nullopt;  // Fusion had another reason to store it.
  }
  LoopNest simplified = producer;
  Simplify(simplified);
  if (!FitsOneWorkItem(simplified)) return std::nullopt;
  const LoopNest& reader = tuple ? *tuple : consumer;
  std::optional<LoopNest> both = Inline(simplified, reader, FindLoad(reader, storage));
  if (both && tuple && !CanSchedule(*both, device)) return std::nullopt;
  return both && InnerLoopsPay(*both, device) ? both : std::nullopt;
}

}  // namespace sw
