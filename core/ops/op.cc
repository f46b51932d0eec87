#include "core/ops/op.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compiler/graph/promotion.h"
#include "core/ops/checks.h"
#include "core/ops/einsum.h"
#include "core/ops/fourier.h"
#include "core/ops/layers.h"
#include "core/ops/linalg.h"
#include "core/ops/samples.h"
#include "core/ops/signals.h"
#include "core/ops/statistics.h"

namespace sw {
namespace {

std::string_view NameOf(const Op& op) { return op.name; }

// Bools and devices are options: by position, a stray argument would pass for one.
void MarkKeywordOnly(std::vector<Parameter>& parameters) {
  bool by_name = false;
  for (Parameter& parameter : parameters) {
    const bool is_option =
        parameter.type == SW_PARAMETER_BOOL || parameter.type == SW_PARAMETER_DEVICE;
    parameter.is_keyword_only = parameter.is_keyword_only || is_option || by_name;
    by_name = parameter.is_keyword_only || parameter.is_variadic;
  }
}

// A same_kind cast, as NumPy defines it, never goes down in this order.
int KindOrder(DType dtype) {
  if (dtype == DType::kBool) return 0;
  if (IsInteger(dtype)) return IsUnsigned(dtype) ? 1 : 2;
  return IsComplex(dtype) ? 4 : 3;
}

void RefuseFloat8(DType dtype) {
  if (IsFloat8(dtype)) {
    Fail(SW_WRONG_TYPE, Name(dtype), " only stores numbers; compute in another dtype, such as ",
         "float32, and convert with astype");
  }
}

void RefuseFloat8(const OpCall& call) {
  RefuseFloat8(call.destination_dtype.value_or(DType::kNone));
  for (const Argument& argument : call.arguments) {
    if (const auto* dtype = std::get_if<DType>(&argument)) RefuseFloat8(*dtype);
    if (const auto* tensor = std::get_if<Tensor>(std::get_if<Operand>(&argument))) {
      RefuseFloat8(tensor->dtype);
    }
    if (const auto* tensors = std::get_if<Tensors>(&argument)) {
      for (const Tensor& tensor : *tensors) RefuseFloat8(tensor.dtype);
    }
  }
}

template <typename Result>
void RefuseFloat8In(std::function<Result(const OpCall&)>& step) {
  if (!step) return;
  step = [unguarded = std::move(step)](const OpCall& call) {
    RefuseFloat8(call);
    return unguarded(call);
  };
}

// An op refuses float8 unless its row says otherwise, so a new one is safe by default.
void RefuseFloat8IfItComputes(Op& op) {
  if (op.only_moves) return;
  RefuseFloat8In(op.build);
  RefuseFloat8In(op.measure);
}

}  // namespace

std::span<const Op> AllOps() {
  static const auto* const table = [] {
    auto ops = std::make_unique<std::vector<Op>>();
    AddArrayOps(*ops);
    AddAttentionOps(*ops);
    AddConvolutionOps(*ops);
    AddCreationOps(*ops);
    AddCumulativeOps(*ops);
    AddDTypeOps(*ops);
    AddEinsumOps(*ops);
    AddElementwiseOps(*ops);
    AddFourierOps(*ops);
    AddGradientOps(*ops);
    AddHistogramOps(*ops);
    AddIndexingOps(*ops);
    AddInterpolationOps(*ops);
    AddLinalgOps(*ops);
    AddManipulationOps(*ops);
    AddNanOps(*ops);
    AddProductOps(*ops);
    AddQuantileOps(*ops);
    AddQuantizedOps(*ops);
    AddCheckOps(*ops);
    AddRandomOps(*ops);
    AddReductionOps(*ops);
    AddSearchingOps(*ops);
    AddSetOps(*ops);
    AddSortingOps(*ops);
    AddStatisticsOps(*ops);
    AddConvolutionAndPools(*ops);
    for (Op& op : *ops) {
      RefuseFloat8IfItComputes(op);
      MarkKeywordOnly(op.parameters);
    }
    std::ranges::sort(*ops, {}, NameOf);
    return ops.release();
  }();
  return *table;
}

const Op& FindOp(std::string_view name) {
  const std::span<const Op> ops = AllOps();
  const auto op = std::ranges::lower_bound(ops, name, {}, NameOf);
  if (op == ops.end() || op->name != name) Fail(SW_NOT_FOUND, "unknown op '", name, "'");
  return *op;
}

namespace {

bool Writes(const Node& node, int storage) {
  if (node.routine) return std::ranges::count(node.routine->writes, storage, &Tensor::storage) > 0;
  return node.is_opaque() ? node.control != nullptr : node.target.storage == storage;
}

// A failed check spoils only what is written after it, so a result that is complete before the op's
// last check is copied.
Operands BuildBehindChecks(const Op& op, const OpCall& call) {
  Graph& graph = call.graph;
  const size_t first_node = graph.nodes().size();
  const auto first_storage = static_cast<int>(graph.storages().size());
  Operands results = op.build(call);
  size_t after = graph.nodes().size();
  while (after > first_node && !graph.nodes()[after - 1].check) --after;
  if (after <= first_node) return results;
  for (Operand& result : results) {
    const auto* tensor = std::get_if<Tensor>(&result);
    if (tensor == nullptr || tensor->storage < first_storage) continue;
    const auto writes = [&](const Node& node) { return Writes(node, tensor->storage); };
    if (std::ranges::none_of(std::span(graph.nodes()).subspan(after), writes)) {
      result = Snapshot(graph, result);
    }
  }
  return results;
}

}  // namespace

Operands BuildOp(const Op& op, OpCall call, std::span<const std::optional<Tensor>> destinations) {
  if (destinations.empty()) return BuildBehindChecks(op, call);
  if (const std::optional<Tensor>& first = destinations[0]) call.destination_dtype = first->dtype;
  if (op.kind == Op::Kind::kElementwise) call.keeps_scalars = false;
  // Assigning straight from the source lets an assignment of an array to itself cost nothing.
  Operands results = op.kind == Op::Kind::kAssignment ? call.operand(0) : op.build(call);
  if (destinations.size() > results.size()) {
    Fail(SW_INVALID_ARGUMENT, "has ", results.size(), results.size() == 1 ? " result" : " results",
         ", but ", destinations.size(), " destinations");
  }
  if (results.size() > 1) {
    for (Operand& result : results) result = Snapshot(call.graph, result);
  }
  const bool may_broadcast = op.kind == Op::Kind::kElementwise ||
                             op.kind == Op::Kind::kAssignment || op.kind == Op::Kind::kConversion;
  for (size_t i = 0; i < destinations.size(); ++i) {
    const std::optional<Tensor>& destination = destinations[i];
    if (!destination) continue;
    AssignResult(call.graph, *destination, results[i], may_broadcast);
    results[i] = *destination;
  }
  return results;
}

Operand Snapshot(Graph& graph, const Operand& result) {
  const auto* tensor = std::get_if<Tensor>(&result);
  if (tensor == nullptr) return result;
  return graph.Copy(*tensor, DenseLike(tensor->layout));
}

std::optional<int64_t> IntegerIn(const Slot& slot) {
  if (const auto* value = std::get_if<int64_t>(&slot)) return *value;
  const auto* natural = std::get_if<uint64_t>(&slot);
  if (natural == nullptr) return std::nullopt;
  if (!std::in_range<int64_t>(*natural)) Fail(SW_OVERFLOW, *natural, " does not fit int64");
  return static_cast<int64_t>(*natural);
}

std::optional<Dims> IntegersIn(const Slot& slot) {
  const List* list = ObjectIn<List>(slot);
  Dims dims;
  for (const Slot& item : list != nullptr ? std::span(list->slots()) : std::span(&slot, 1)) {
    const std::optional<int64_t> value = IntegerIn(item);
    if (!value) return std::nullopt;
    dims.push_back(*value);
  }
  return dims;
}

void CheckAssignable(const Graph& graph, DType destination, const Operand& result) {
  const std::array operands = {result, Operand(Tensor{.dtype = destination})};
  const auto* tensor = std::get_if<Tensor>(&result);
  const DType source = tensor != nullptr ? tensor->dtype : ResultType(operands, graph.device());
  if (KindOrder(source) > KindOrder(destination)) {
    Fail(SW_WRONG_TYPE, "writing ", Name(source), " to ", Name(destination),
         " could lose information, and is no same_kind cast; convert it with astype");
  }
}

void AssignResult(Graph& graph, const Tensor& destination, const Operand& result,
                  bool may_broadcast) {
  CheckAssignable(graph, destination.dtype, result);
  const auto* tensor = std::get_if<Tensor>(&result);
  const Tensor source = tensor != nullptr ? *tensor : Materialize(graph, result, destination.dtype);
  if (!may_broadcast && source.shape() != destination.shape()) {
    Fail(SW_INVALID_ARGUMENT, "the result has shape ", ToString(source.shape()),
         " but its destination has ", ToString(destination.shape()));
  }
  graph.Assign(destination, source);
}

}  // namespace sw
