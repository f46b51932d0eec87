// Which dtype a computation has: the Array API standard's rules, and NumPy's where it has none.
#pragma once

#include <span>

#include "core/compiler/graph/graph.h"

namespace sw {

DType Promote(DType a, DType b, const DeviceTraits& device);
// Scalars take the arrays' dtype, unless they are of a higher kind: bool, integer, float, complex.
DType ResultType(std::span<const Operand> operands, const DeviceTraits& device);

// False only for an integer that an integer dtype cannot hold.
bool Fits(const Scalar& scalar, DType dtype);
// An operand as the input of a node that computes in `dtype`. Fails if it is a scalar that does not
// fit.
Input InputAs(const Operand& operand, DType dtype);
// Returns the tensor itself if it already has the dtype, and otherwise a converted copy.
Tensor Converted(Graph& graph, const Tensor& tensor, DType dtype);
// A new array with the operand's values; of rank 0 for a scalar.
Tensor Materialize(Graph& graph, const Operand& operand, DType dtype);

// Fails if a conversion would drop imaginary parts.
void CheckConvertible(DType from, DType to);

}  // namespace sw
