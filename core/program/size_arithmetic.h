// Arithmetic on sizes follows that of Python's integers: `n // 2 + 1` is a size again, and `1 / n`
// and `n ** -0.5` are floats. `n > 3` is a bool, which is a size too and counts as 0 or 1.
#pragma once

#include <optional>

#include "core/program/attributes.h"

namespace sw::program {

// Nothing unless the value is a size.
std::optional<int64_t> SizeIn(const Operand& value);

// The result of the op, if that is a size. If it is a float, this turns the sizes among the
// operands into run-time floats, which the op then folds.
std::optional<Scalar> ComputeSize(const Op& op, const Attributes& attributes,
                                  std::span<Operand> operands, Graph& graph);

// A number as a run-time float, so that no kernel is compiled for its value.
Scalar AsRuntimeFloat(Graph& graph, const Scalar& number);

}  // namespace sw::program
