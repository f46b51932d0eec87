// Arithmetic on sizes follows that of Python's integers: `n // 2 + 1` is a size again, and `1 / n`
// and `n ** -0.5` are floats.
#pragma once

#include <optional>

#include "core/program/attributes.h"

namespace sw::program {

// Null unless the value is a size.
inline const int64_t* SizeIn(const Operand& value) {
  return std::get_if<int64_t>(std::get_if<Scalar>(&value));
}

// The result of the op, if that is a size. If it is a float, this turns the sizes among the
// operands into run-time floats, which the op then folds.
std::optional<int64_t> ComputeSize(const Op& op, const Attributes& attributes,
                                   std::span<Operand> operands, Graph& graph);

// A number as a run-time float, so that no kernel is compiled for its value.
Scalar AsRuntimeFloat(Graph& graph, const Scalar& number);

}  // namespace sw::program
