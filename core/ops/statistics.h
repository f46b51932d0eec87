// The part of the table that leaves out NaNs, and the steps that it shares with var.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddNanOps(std::vector<Op>& ops);

inline constexpr Parameter kCorrectionParameter =
    KeywordOnly({"correction", SW_PARAMETER_NUMBER, "0.0"});

// The sum of the squared distances of real numbers from their exact mean, given their `distances`
// from the rounded one. That rounding matters if the mean is large, and the sum of the distances
// tells by how much. The two sums take one pass, as a tuple reduction.
Tensor CorrectedSquares(Graph& graph, const Tensor& distances, uint32_t axes, const Input& count);

}  // namespace sw
