// The distributions that are sampled by rejection, as functions of one element.
//
// The first two inputs are the seed and the position. The position's block is the key of a stream
// of the element's own, so it takes one position however many trials it needs. The third input is
// float32 or float64. Every loop is bounded, so a parameter out of range gives some number.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Roughly the instructions that a sample takes.
inline constexpr int kCostOfRejection = 1500;

// The third input is the shape parameter.
ir::Value DrawGamma(const Elements& inputs);
// Its logarithm, which does not underflow where the shape parameter is small.
ir::Value DrawLogGamma(const Elements& inputs);
// The third input is the mean.
ir::Value DrawPoisson(const Elements& inputs, DType integer);
// The third input is complex: the number of trials, and a probability of at most a half.
ir::Value DrawBinomial(const Elements& inputs, DType integer);

}  // namespace sw
