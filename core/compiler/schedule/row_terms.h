// When a kernel over rows computes each term.
//
// It makes sweeps over a row, and reductions end between them. A term is computed in the first
// sweep that needs it, so that it takes a register no longer than it must.
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

struct RowTerm {
  bool is_element = false;  // differs along the row
  int ready = 0;            // the first sweep that could compute it
  int sweep = -1;           // or none. A reduction is complete before its own
  int last_use = -1;
};

std::vector<RowTerm> PlaceRowTerms(const LoopNest& nest);

// The first store waits for the last sweep, since it may overwrite what the others load.
int SweepOfStore(const LoopNest& nest, std::span<const RowTerm> terms, size_t store);

}  // namespace sw
