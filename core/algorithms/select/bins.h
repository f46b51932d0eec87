// Counts of elements by bin, and sums of their weights. Both have the same bits on every run.
#pragma once

#include <optional>

#include "core/compiler/graph/graph.h"

namespace sw {

// Which bin each element of a real vector falls into, if any.
struct Binning {
  Tensor elements;
  int64_t bins;
  // A vector of bins + 1 ascending numbers. A bin includes its lower edge, and the last one its
  // upper edge too. Without edges the elements are integers, and name their bins.
  std::optional<Tensor> edges;
  bool has_equal_widths = false;  // a hint, for speed
};

// In the default integer dtype.
Tensor CountByBin(Graph& graph, const Binning& binning);
// There is a weight for each element. It is converted to `dtype`, which is that of the result.
Tensor SumByBin(Graph& graph, const Binning& binning, const Tensor& weights, DType dtype);

// For each key below key_count, the sum of the real weights that have it, in the default integer or
// float dtype. Keys are not negative, and both vectors have one length, which is not 0.
Tensor FixedPointSums(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& weights);
// The most bytes that its tables take for each key.
int64_t FixedPointBytes(DType weights);
// FixedPointSums with a row of weights for each key, along the first axis of `rows`.
Tensor FixedPointSumsOfRows(Graph& graph, const Tensor& keys, int64_t key_count,
                            const Tensor& rows);

}  // namespace sw
