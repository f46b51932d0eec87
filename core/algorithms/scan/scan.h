// Running sums and products, as nodes of a graph.
//
// The order of operations depends on the shape and the kind of device alone, and keeps rounding
// errors from growing with the length. Half types accumulate in float32. A product of floats that
// has overflowed or underflowed stays so on the CPU, while on a GPU later factors can bring it
// back.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// Each element combined with all before it along an axis, by kAdd or kMul, after it has been
// converted to `dtype`. The result is a new array of that dtype.
Tensor Scan(Graph& graph, const Tensor& x, int axis, ir::Op combine, DType dtype);

// The running sum along the first axis, in x's numeric dtype. It starts afresh at each position
// where `starts`, a vector of bools along that axis, is true.
Tensor SegmentedSum(Graph& graph, const Tensor& x, const Tensor& starts);

}  // namespace sw
