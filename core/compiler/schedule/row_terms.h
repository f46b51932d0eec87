// Orders the terms of a nest of rows into sweeps over the row.
//
// A reduction needs the whole row, so its users belong to a later sweep than its input. Each term
// is computed in the first sweep that needs it, which keeps its live range short. For a softmax:
//
//   sweep 0:  t0 = load
//   sweep 1:  t1 = max(t0), t2 = subtract(t0, t1), t3 = exp(t2)
//   sweep 2:  t4 = sum(t3), t5 = divide(t3, t4), store t5
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

struct RowTerm {
  bool is_element = false;  // differs along the row
  bool is_inner = false;    // differs along an inner loop, so each sweep that needs it computes it
  int ready = 0;            // the first sweep that could compute it
  // The sweep that computes it, or -1 if it is dead. A reduction ends at the start of its sweep.
  int sweep = -1;
  int last_use = -1;
};

std::vector<RowTerm> PlaceRowTerms(const LoopNest& nest);

// The sweep in which a store is made. The first store waits for the last sweep, since it may
// overwrite memory that the nest loads.
int SweepOfStore(const LoopNest& nest, std::span<const RowTerm> terms, size_t store);

}  // namespace sw
