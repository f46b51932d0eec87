// The arguments of one use of an op, with each array replaced by its position among the operands.
//
//   sum(x, (0, 1), None, True)  ->  operands {x}, attributes {operand 0, (0, 1), None, True}
#pragma once

#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/ops/op.h"

namespace sw {

struct Attributes {
  struct OperandIndex {
    int index;  // -1 for a null
  };
  using OperandIndices = std::vector<OperandIndex>;
  // Integers of which some are sizes. A size by itself is an OperandIndex.
  using Sizes = std::vector<std::variant<int64_t, OperandIndex>>;
  using Item = std::variant<std::monostate, OperandIndex, OperandIndices, Scalar, bool, int64_t,
                            Dims, std::vector<Dims>, DType, std::string, Sizes, std::vector<Sizes>>;

  // Adds the op to the graph in `base`, which also has the rest of the call.
  Operands Build(const Op& op, std::span<const Operand> operands, OpCall base) const;
  Tensors Measure(const Op& op, std::span<const Operand> operands, Graph& graph) const;

  // One for each parameter. Any further ones repeat the last parameter.
  absl::InlinedVector<Item, 4> items;
  absl::InlinedVector<OperandIndex, 1> destinations;
};

// Visits the operands that an item names, and its nulls.
void ForEachOperand(const Attributes::Item& item,
                    absl::FunctionRef<void(Attributes::OperandIndex)> visit);

// The parameter that the item at a position is for.
inline const Parameter& ParameterOf(const Op& op, size_t item) {
  return op.parameters[std::min(item, op.parameters.size() - 1)];
}

}  // namespace sw
