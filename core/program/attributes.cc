#include "core/program/attributes.h"

#include "core/compiler/graph/promotion.h"

namespace sw {
namespace {

using OperandIndex = Attributes::OperandIndex;
using OperandIndices = Attributes::OperandIndices;

Argument BindAll(const OperandIndices& indices, sw_parameter_type type,
                 std::span<const Operand> operands, Graph& graph) {
  Tensors tensors;
  Indices with_nulls(indices.size());
  for (size_t i = 0; i < indices.size(); ++i) {
    if (indices[i].index < 0) continue;
    with_nulls[i] = tensors.emplace_back(AsTensor(graph, operands[indices[i].index]));
  }
  return type == SW_PARAMETER_ARRAYS ? Argument(std::move(tensors))
                                     : Argument(std::move(with_nulls));
}

std::vector<Argument> Bind(const Attributes& attributes, const Op& op,
                           std::span<const Operand> operands, Graph& graph) {
  std::vector<Argument> arguments;
  arguments.reserve(attributes.items.size());
  for (size_t i = 0; i < attributes.items.size(); ++i) {
    const sw_parameter_type type = op.parameters[std::min(i, op.parameters.size() - 1)].type;
    const auto bind = [&]<typename T>(const T& value) -> Argument {
      if constexpr (std::is_same_v<T, OperandIndex>) {
        if (type == SW_PARAMETER_OPERAND) return operands[value.index];
        return Operand(AsTensor(graph, operands[value.index]));
      } else if constexpr (std::is_same_v<T, OperandIndices>) {
        return BindAll(value, type, operands, graph);
      } else if constexpr (std::is_same_v<T, Scalar>) {
        return Operand(value);
      } else {
        return value;
      }
    };
    arguments.push_back(std::visit(bind, attributes.items[i]));
  }
  return arguments;
}

}  // namespace

Operands Attributes::Build(const Op& op, std::span<const Operand> operands, OpCall base) const {
  const size_t first_node = base.graph.nodes().size();
  const std::vector<Argument> arguments = Bind(*this, op, operands, base.graph);
  base.arguments = arguments;
  Indices targets(destinations.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    if (destinations[i].index < 0) continue;
    const auto* tensor = std::get_if<Tensor>(&operands[destinations[i].index]);
    if (tensor == nullptr) Fail(SW_READ_ONLY, "cannot write to a float argument");
    targets[i] = *tensor;
  }
  Operands results = BuildOp(op, base, targets);
  base.graph.NameNodes(first_node, op.name);
  return results;
}

Tensors Attributes::Measure(const Op& op, std::span<const Operand> operands, Graph& graph) const {
  const size_t first_node = graph.nodes().size();
  Tensors measured = op.measure({graph, Bind(*this, op, operands, graph)});
  graph.NameNodes(first_node, op.name);
  return measured;
}

Tensor AsTensor(Graph& graph, const Operand& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  return Materialize(graph, value, ResultType({&value, 1}, graph.device()));
}

}  // namespace sw
