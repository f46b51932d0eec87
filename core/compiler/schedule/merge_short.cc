// Unrolls a short reduction into elementwise terms of its consumer (merge.h).

#include <algorithm>
#include <cstdlib>

#include "core/compiler/fusion/mapping.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/merge.h"

namespace sw {
namespace {

constexpr int64_t kFewElements = 8;
constexpr int64_t kMostElements = 64;

ElementFunction Combiner(ir::Op combine) {
  switch (combine) {
    case ir::Op::kAdd: return [](E x) { return x[0] + x[1]; };
    case ir::Op::kMul: return [](E x) { return x[0] * x[1]; };
    case ir::Op::kMin: return [](E x) { return Min(x[0], x[1]); };
    default: return [](E x) { return Max(x[0], x[1]); };
  }
}

// After unrolling, one work-item reads all the elements of a reduction. If they are many, that pays
// only where neighbouring work-items can read the same or adjacent elements.
bool SuitsOneWorkItem(const LoopNest& nest) {
  if (nest.divisor <= kFewElements) return true;
  return std::ranges::all_of(nest.terms, [&](const Term& term) {
    if (!term.reads_memory() || (term.access.VaryingAxes() & nest.reduced_axes) == 0) return true;
    for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
      const bool is_long = !nest.IsReduced(axis) && nest.extents[axis] >= 4;
      if (is_long && std::abs(term.access.strides[axis]) <= 1) return true;
    }
    return false;
  });
}

class Inliner {
 public:
  // `mapping` leads from the consumer's loops to the axes of the reduction.
  Inliner(const LoopNest& reduction, Mapping mapping, LoopNest& nest)
      : reduction_(reduction),
        rule_(reduction.reduction.value_or(Reduction{})),
        mapping_(std::move(mapping)),
        nest_(nest) {}

  int AddResult() {
    const DType type = AccumulatorType(reduction_.terms[reduction_.reduced_term].dtype);
    const auto combine = [&](int a, int b) {
      return a < 0 ? b : AddApply("combine", Combiner(rule_.combine), a, b);
    };
    // A sum starts from +0, as an accumulator does. Summing in short runs keeps rounding errors
    // small.
    const int start = rule_.combine == ir::Op::kAdd ? AddNumber(0, type) : -1;
    int total = -1;
    for (int64_t first = 0; first < reduction_.divisor; first += kFewElements) {
      int run = start;
      for (int64_t i = first; i < std::min(first + kFewElements, reduction_.divisor); ++i) {
        run = combine(run, AddCast(AddElement(i), type));
      }
      total = combine(total, run);
    }
    if (rule_.averages) {
      total = AddApply(
          "divide", [](E x) { return x[0] / x[1]; }, total, AddNumber(reduction_.divisor, type));
    }
    return AddCast(total, reduction_.stores[0].access.dtype);
  }

 private:
  int AddElement(int64_t number) {
    std::vector<int> renumbered;
    renumbered.reserve(reduction_.terms.size());
    for (Term term : reduction_.terms) {
      for (int& input : term.inputs) input = input < 0 ? input : renumbered[input];
      if (term.has_access()) MoveToElement(term, number);
      renumbered.push_back(nest_.Share(std::move(term)));
    }
    return renumbered[reduction_.reduced_term];
  }

  void MoveToElement(Term& term, int64_t number) const {
    const Access& old = term.access;
    Layout layout{reduction_.extents, old.strides, old.offset};
    for (size_t axis = layout.rank(); axis-- > 0;) {
      if (!reduction_.IsReduced(axis)) continue;
      const int64_t distance = number % layout.shape[axis] * layout.strides[axis];
      number /= layout.shape[axis];
      layout.offset += distance;
      if (std::abs(layout.strides[axis]) == 1) term.shift += distance;
    }
    term.access = mapping_.Locate({old.storage, old.dtype, std::move(layout)});
  }

  int AddNumber(int64_t number, DType type) {
    const Scalar scalar = IsFloat(type) ? Scalar(static_cast<double>(number)) : Scalar(number);
    return nest_.Share({.kind = Term::Kind::kScalar, .dtype = type, .scalar = scalar});
  }

  int AddCast(int term, DType type) {
    if (nest_.terms[term].dtype == type) return term;
    return nest_.Add({.kind = Term::Kind::kCast, .dtype = type, .inputs = {term, -1, -1}});
  }

  int AddApply(const char* op, ElementFunction function, int a, int b) {
    return nest_.Add({.kind = Term::Kind::kApply,
                      .dtype = nest_.terms[a].dtype,
                      .function = function,
                      .inputs = {a, b, -1},
                      .op = op});
  }

  const LoopNest& reduction_;
  const Reduction rule_;
  const Mapping mapping_;
  LoopNest& nest_;
};

Tensor ResultOf(const LoopNest& reduction) {
  const Access& stored = reduction.stores[0].access;
  Layout layout{reduction.extents, stored.strides};
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    if (reduction.IsReduced(axis)) layout.shape[axis] = 1;
  }
  return {stored.storage, stored.dtype, std::move(layout)};
}

}  // namespace

std::optional<LoopNest> InlineShortReduction(const LoopNest& reduction, const LoopNest& consumer) {
  const Tensor result = ResultOf(reduction);
  if (reduction.divisor > kMostElements || reduction.position_term >= 0 ||
      reduction.divisor * reduction.terms.size() > kMostMergedTerms ||
      IsComplex(reduction.terms[reduction.reduced_term].dtype) ||
      ElementCount(consumer.extents) > result.layout.count() || !SuitsOneWorkItem(reduction)) {
    return std::nullopt;
  }
  const auto load = std::ranges::find_if(consumer.terms, [&](const Term& term) {
    return term.kind == Term::Kind::kLoad && term.access.storage == result.storage;
  });
  if (load == consumer.terms.end()) return std::nullopt;
  std::optional<Mapping> mapping = Mapping::Find(load->access, consumer.extents, result);
  if (!mapping) return std::nullopt;

  LoopNest nest = consumer;
  nest.terms.clear();
  nest.ops = reduction.ops;
  nest.NoteOps(consumer.ops);
  nest.cost += static_cast<int>(reduction.divisor) * reduction.cost;
  const int reduced = Inliner(reduction, *std::move(mapping), nest).AddResult();
  std::vector<int> renumbered;
  const auto renumber = [&](int& term) { term = term < 0 ? term : renumbered[term]; };
  for (const Term& old : consumer.terms) {
    Term term = old;
    std::ranges::for_each(term.inputs, renumber);
    renumbered.push_back(&old == &*load ? reduced : nest.Add(std::move(term)));
  }
  for (Store& store : nest.stores) renumber(store.term);
  renumber(nest.reduced_term);
  renumber(nest.position_term);
  return nest;
}

}  // namespace sw
