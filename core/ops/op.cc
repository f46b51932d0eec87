#include "core/ops/op.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/promotion.h"

namespace sw {
namespace {

std::string_view NameOf(const Op& op) { return op.name; }

}  // namespace

std::span<const Op> AllOps() {
  static const auto* const table = [] {
    auto* ops = new std::vector<Op>();
    AddElementwiseOps(*ops);
    AddReductionOps(*ops);
    AddArrayOps(*ops);
    std::ranges::sort(*ops, {}, NameOf);
    return ops;
  }();
  return *table;
}

const Op& FindOp(std::string_view name) {
  const std::span<const Op> ops = AllOps();
  const auto op = std::ranges::lower_bound(ops, name, {}, NameOf);
  if (op == ops.end() || op->name != name) Fail(SW_NOT_FOUND, "unknown op '", name, "'");
  return *op;
}

Operand BuildOp(const Op& op, OpCall call, const Tensor* destination) {
  if (destination == nullptr) return op.build(call);
  call.destination_dtype = destination->dtype;
  call.keeps_scalars = false;
  // Assigning straight from the source lets an assignment of an array to itself cost nothing.
  const bool is_assignment = NameOf(op) == "copy";
  AssignResult(call.graph, *destination, is_assignment ? call.operand(0) : op.build(call),
               op.is_elementwise);
  return *destination;
}

void AssignResult(Graph& graph, const Tensor& destination, const Operand& result,
                  bool may_broadcast) {
  const std::array operands = {result, Operand(destination)};
  const auto* tensor = std::get_if<Tensor>(&result);
  const bool is_same_type = tensor != nullptr && tensor->dtype == destination.dtype;
  if (!is_same_type && ResultType(operands, graph.device()) != destination.dtype) {
    Fail(SW_WRONG_TYPE, "writing ", Name(ResultType({&result, 1}, graph.device())), " to ",
         Name(destination.dtype), " could lose information; convert it with astype");
  }
  const Tensor source = tensor != nullptr ? *tensor : Materialize(graph, result, destination.dtype);
  if (!may_broadcast && source.shape() != destination.shape()) {
    Fail(SW_INVALID_ARGUMENT, "the result has shape ", ToString(source.shape()),
         " but its destination has ", ToString(destination.shape()));
  }
  graph.Assign(destination, source);
}

}  // namespace sw
