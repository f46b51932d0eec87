// The part of the table that leaves out NaNs, and the steps that it shares with var.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddNanOps(std::vector<Op>& ops);

inline constexpr Parameter kCorrectionParameter =
    KeywordOnly({"correction", SW_PARAMETER_NUMBER, "0.0"});

// A mean is rounded, which matters to the squared distances from it if it is large; the sum of the
// distances tells by how much. The parts of `sums` are the sum of the squares and that of the
// distances. This returns the former as it would be for the exact mean.
Tensor CorrectedSquares(Graph& graph, const Tensor& sums, const Input& count);

}  // namespace sw
