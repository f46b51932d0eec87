// The parts of the table that describe how an array's values are distributed.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "core/ops/op.h"

namespace sw {

void AddHistogramOps(std::vector<Op>& ops);
void AddQuantileOps(std::vector<Op>& ops);

inline ir::Value IsBounded(ir::Value x) {
  return Abs(x) < x.Like(std::numeric_limits<double>::infinity());
}

inline constexpr Parameter kWeightsParameter = {"weights", SW_PARAMETER_ARRAY, "None"};

// Fails unless there is one for each element.
void CheckWeights(const Tensor& weights, const Tensor& x);
// Fails for complex numbers.
void CheckOrdered(DType dtype);

// Adds a Check that fails the call as an invalid argument unless all the faults, which are bools or
// int32, are 0. The greatest one numbers its message, from 1.
void RefuseOnDevice(Graph& graph, const Tensor& faults, std::vector<std::string> messages);

}  // namespace sw
