#include "core/language/lowering/elementwise.h"

#include "core/compiler/graph/conversion.h"

namespace sw::language {
namespace {

// `values` has a number for each storage.
ir::Value Evaluate(Context& context, const Node& node, std::span<const Number> values) {
  if (node.kind != Node::Kind::kMap || node.reduction) {
    Fail(SW_WRONG_TYPE, "cannot be computed within a kernel");
  }
  Elements elements;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const auto& [source, dtype] = node.inputs[i];
    const auto* tensor = std::get_if<Tensor>(&source);
    const Number number =
        tensor != nullptr ? values[tensor->storage] : Literal(context, std::get<Scalar>(source));
    elements[i] = Widen(ValueAs(context, number, dtype), dtype);
  }
  return sw::Cast(node.function != nullptr ? node.function(elements) : elements[0],
                  node.target.dtype);
}

Number BuildAndEvaluate(Context& context, const ElementwiseOp& op,
                        std::span<const Number> operands) {
  Graph graph(context.device, 0);
  std::vector<Operand> arguments;
  std::vector<Number> values;
  bool varies = false;
  for (const Number& operand : operands) {
    varies = varies || operand.varies;
    if (operand.scalar) {
      arguments.emplace_back(*operand.scalar);
    } else {
      arguments.emplace_back(graph.Temporary(operand.dtype, {}));
      values.push_back(operand);
    }
  }
  const Tensor result = std::get<Tensor>(op.build(graph, arguments, /*keeps_scalars=*/false));
  values.resize(graph.storages().size());
  for (const Node& node : graph.nodes()) {
    context.Spend(node.cost / 8);
    context.work += context.repeats * node.cost;
    values[node.target.storage] = Typed(Evaluate(context, node, values), node.target.dtype, varies);
  }
  const Number& whole = values[result.storage];
  if (whole.dtype == result.dtype) return Typed(whole.value, whole.dtype, varies);
  // A view of one part of a complex number.
  return Typed(result.layout.offset == 0 ? whole.value.real() : whole.value.imaginary(),
               result.dtype, varies);
}

}  // namespace

Number ApplyOp(Context& context, const ElementwiseOp& op, std::span<const Number> operands) {
  try {
    return BuildAndEvaluate(context, op, operands);
  } catch (const Error& error) {
    Fail(error.code(), op.name, ": ", error.what());
  }
}

FloatFunction FindFloatFunction(const Context& context, const ElementwiseOp& op) {
  Graph graph(context.device, 1);
  const std::vector<Operand> arguments(op.arity, Operand(Scalar(RuntimeFloat{0})));
  try {
    op.build(graph, arguments, /*keeps_scalars=*/true);
  } catch (const Error&) {
    return nullptr;
  }
  return graph.scalar_steps().empty() ? nullptr : graph.scalar_steps().front().function;
}

}  // namespace sw::language
