#include "core/compiler/schedule/row_terms.h"

#include <algorithm>

namespace sw {

std::vector<RowTerm> PlaceRowTerms(const LoopNest& nest) {
  const std::vector<uint64_t> varying = nest.VaryingAxes();
  std::vector<RowTerm> terms(nest.terms.size());
  const auto is_reduction = [&](size_t t) { return nest.terms[t].kind == Term::Kind::kReduce; };
  for (size_t t = 0; t < terms.size(); ++t) {
    terms[t].is_element = (varying[t] & nest.reduced_axes) != 0;
    terms[t].is_inner = (varying[t] & kInnerAxes) != 0;
    for (const int input : nest.terms[t].inputs) {
      if (input >= 0) terms[t].ready = std::max(terms[t].ready, terms[input].ready);
    }
    if (is_reduction(t)) ++terms[t].ready;
  }
  const auto use = [&](int t, int sweep) {
    terms[t].sweep = terms[t].sweep < 0 ? sweep : std::min(terms[t].sweep, sweep);
    terms[t].last_use = std::max(terms[t].last_use, sweep);
  };
  for (size_t i = 0; i < nest.stores.size(); ++i) {
    use(nest.stores[i].term, SweepOfStore(nest, terms, i));
  }
  for (size_t t = terms.size(); t-- > 0;) {
    if (terms[t].sweep < 0) continue;
    // A reduction ends as early as it can, so that independent ones share a sweep of their inputs.
    if (is_reduction(t)) terms[t].sweep = terms[t].ready;
    for (const int input : nest.terms[t].inputs) {
      if (input < 0) continue;
      use(input, terms[t].sweep - (is_reduction(t) ? 1 : 0));
      if (terms[t].is_inner) use(input, terms[t].last_use);
    }
  }
  return terms;
}

int SweepOfStore(const LoopNest& nest, std::span<const RowTerm> terms, size_t store) {
  if (store > 0) return terms[nest.stores[store].term].ready;
  return std::ranges::max_element(terms, {}, &RowTerm::ready)->ready;
}

}  // namespace sw
