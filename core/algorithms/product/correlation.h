// The sliding dot product of two vectors, as nodes of a graph:
//
//   result[i] = sum over k of signal[first_lag + i + k] * taps[k]
//
// Terms outside the signal are left out. Padding it with zeros would not do, since zero times an
// infinite tap is a NaN. The product node serves only where there are few results: on the CPU it
// takes twice as long as these loops for 100 taps, and 20 times for two vectors of one length.
// Dtypes and the order of sums are as in matmul.h.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Neither vector is empty, and `count` is positive.
Tensor Correlation(Graph& graph, const Tensor& signal, const Tensor& taps, int64_t first_lag,
                   int64_t count, DType dtype);
// The most routines that it adds for so many taps.
int64_t MostCorrelationSteps(int64_t tap_count, DType dtype);

}  // namespace sw
