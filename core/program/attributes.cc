#include "core/program/attributes.h"

#include <algorithm>

#include "core/ops/arrays.h"
#include "core/program/size_arithmetic.h"

namespace sw {
namespace {

using OperandIndex = Attributes::OperandIndex;
using OperandIndices = Attributes::OperandIndices;
using Sizes = Attributes::Sizes;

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

int64_t SizeAt(OperandIndex size, std::span<const Operand> operands) {
  return program::SizeIn(operands[size.index]).value_or(0);
}

Argument BindOne(OperandIndex one, sw_parameter_type type, std::span<const Operand> operands,
                 Graph& graph) {
  switch (type) {
    case SW_PARAMETER_OPERAND:
    case SW_PARAMETER_NUMBER: return operands[one.index];
    case SW_PARAMETER_INTEGER:
    case SW_PARAMETER_INTEGER_LISTS: return SizeAt(one, operands);
    default: return Operand(AsTensor(graph, operands[one.index]));
  }
}

Dims Evaluate(const Sizes& sizes, std::span<const Operand> operands) {
  Dims dims;
  for (const auto& each : sizes) {
    const auto* size = std::get_if<OperandIndex>(&each);
    dims.push_back(size != nullptr ? SizeAt(*size, operands) : std::get<int64_t>(each));
  }
  return dims;
}

std::vector<Dims> Evaluate(const std::vector<Sizes>& lists, std::span<const Operand> operands) {
  std::vector<Dims> all;
  all.reserve(lists.size());
  for (const Sizes& sizes : lists) all.push_back(Evaluate(sizes, operands));
  return all;
}

std::vector<Argument> Bind(const Attributes& attributes, const Op& op,
                           std::span<const Operand> operands, Graph& graph) {
  std::vector<Argument> arguments;
  arguments.reserve(attributes.items.size());
  for (size_t i = 0; i < attributes.items.size(); ++i) {
    const sw_parameter_type type = ParameterOf(op, i).type;
    const auto bind = [&]<typename T>(const T& value) -> Argument {
      if constexpr (std::is_same_v<T, OperandIndex>) {
        return BindOne(value, type, operands, graph);
      } else if constexpr (std::is_same_v<T, OperandIndices>) {
        return BindAll(value, type, operands, graph);
      } else if constexpr (std::is_same_v<T, Sizes> || std::is_same_v<T, std::vector<Sizes>>) {
        return Evaluate(value, operands);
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

void ForEachOperand(const Attributes::Item& item, absl::FunctionRef<void(OperandIndex)> visit) {
  const auto visit_sizes = [&](const Sizes& sizes) {
    for (const auto& each : sizes) {
      if (const auto* size = std::get_if<OperandIndex>(&each)) visit(*size);
    }
  };
  if (const auto* one = std::get_if<OperandIndex>(&item)) visit(*one);
  if (const auto* many = std::get_if<OperandIndices>(&item)) std::ranges::for_each(*many, visit);
  if (const auto* sizes = std::get_if<Sizes>(&item)) visit_sizes(*sizes);
  if (const auto* lists = std::get_if<std::vector<Sizes>>(&item)) {
    std::ranges::for_each(*lists, visit_sizes);
  }
}

}  // namespace sw
