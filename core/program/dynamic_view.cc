#include "core/program/dynamic_view.h"

#include <algorithm>

#include "core/algorithms/select/selection.h"
#include "core/compiler/graph/control.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/program/primitives.h"

namespace sw::program {
namespace {

using Plain = absl::InlinedVector<Operand, 3>;

bool IsDynamic(const Placed& value) { return value.displacement != nullptr; }

const Tensor& TensorOf(const Placed& value) { return std::get<Tensor>(value.operand); }

template <typename Convert>
Plain ToPlain(std::span<const Placed> values, const Convert& convert) {
  Plain plain;
  for (const Placed& value : values) plain.push_back(convert(value));
  return plain;
}

// Dynamic views as they are at index 0.
Plain Origins(std::span<const Placed> values) {
  return ToPlain(values, [](const Placed& value) { return value.operand; });
}

PlacedValues AsPlaced(Operands operands) {
  PlacedValues values;
  for (Operand& operand : operands) values.push_back({std::move(operand)});
  return values;
}

// The position that each index chooses, by axis. The checks come last, so that one kernel can
// compute all their reports.
struct Choices {
  Choices(Graph& graph, const Tensor& x, const Indices& indices) {
    if (indices.size() > x.layout.rank()) {
      Fail(SW_OUT_OF_RANGE, "too many indices for an array of shape ", ToString(x.shape()));
    }
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      const std::optional<Tensor>& index = indices[axis];
      if (!index) continue;
      if (index->layout.rank() > 0) {
        Fail(SW_INVALID_ARGUMENT, "an index must have rank 0, not shape ",
             ToString(index->shape()));
      }
      along.emplace_back(axis, CheckedPositions(graph, x, axis, *index, &checks));
    }
  }

  void AddChecks(Graph& graph) const {
    for (const IndexCheck& each : checks) graph.Add(each.check);
  }

  std::vector<std::pair<size_t, Tensor>> along;
  std::vector<IndexCheck> checks;
};

Placed Index(Graph& graph, const Placed& array, const Indices& indices) {
  const Tensor& x = TensorOf(array);
  const Choices choices(graph, x, indices);
  choices.AddChecks(graph);
  uint32_t axes = 0;
  for (const auto& [axis, position] : choices.along) axes |= uint32_t{1} << axis;
  const Tensor origin = WithoutAxes(x, axes);
  if (x.layout.count() == 0) return {origin};

  const DType type = graph.device().DefaultInteger();
  Displacement moved = IsDynamic(array) ? *array.displacement
                                        : Displacement{Filled(graph, {}, type, false),
                                                       Filled(graph, {}, DType::kBool, true), x};
  for (const auto& [axis, position] : choices.along) {
    const int64_t stride = x.shape()[axis] > 1 ? x.layout.strides[axis] : 0;
    moved.offset = Compute(graph, type, type, {position, stride, moved.offset},
                           [](E v) { return (v[0] * v[1]) + v[2]; });
  }
  for (const IndexCheck& each : choices.checks) {
    moved.is_valid = Compute(graph, DType::kBool, DType::kBool, {moved.is_valid, each.failure},
                             [](E v) { return v[0] & ~v[1]; });
  }
  return {origin, std::make_shared<const Displacement>(std::move(moved))};
}

// `derived` is a view of the origin of `view`, in the same or a narrower dtype.
Placed MovedAlike(Graph& graph, const Tensor& derived, const Placed& view) {
  if (derived.layout.count() == 0) return {derived};
  const int64_t parts = ItemSize(TensorOf(view).dtype) / ItemSize(derived.dtype);
  if (parts == 1) return {derived, view.displacement};
  Displacement moved = *view.displacement;
  const DType type = moved.offset.dtype;
  moved.offset = Compute(graph, type, type, {moved.offset, parts}, [](E v) { return v[0] * v[1]; });
  return {derived, std::make_shared<const Displacement>(std::move(moved))};
}

Tensor Pinned(Graph& graph, const Placed& view) {
  const Tensor& origin = TensorOf(view);
  if (!IsDynamic(view)) return origin;
  Tensor reference = graph.Reference(origin, graph.storages()[origin.storage].is_aligned);
  graph.Add(Control{Control::Kind::kBind, {view.displacement->offset}, {{reference, origin}}});
  return reference;
}

// An offset may be no whole number of wider elements.
bool Widens(const Op& op, const Attributes& attributes, const Placed& first) {
  return &op == &OpOf(Primitive::kViewDType) &&
         ItemSize(std::get<DType>(attributes.items[1])) > ItemSize(TensorOf(first).dtype);
}

bool Names(std::span<const Attributes::OperandIndex> operands, int position) {
  return std::ranges::count(operands, position, &Attributes::OperandIndex::index) > 0;
}

bool IsArgument(const Attributes& attributes, int position) {
  bool is_named = false;
  for (const Attributes::Item& item : attributes.items) {
    ForEachOperand(item, [&](auto operand) { is_named = is_named || operand.index == position; });
  }
  return is_named;
}

bool IsWritten(const Graph& graph, const Operand& operand) {
  const auto* tensor = std::get_if<Tensor>(&operand);
  return tensor != nullptr && graph.storages()[tensor->storage].is_reassigned;
}

// Whether scattering a whole stand-in back could undo what a kernel has written through another
// of its arrays.
bool MayUndoWrites(const Graph& graph, std::span<const Placed> operands, const Plain& stand_ins) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!IsDynamic(operands[i]) || !IsWritten(graph, stand_ins[i])) continue;
    for (size_t k = 0; k < operands.size(); ++k) {
      if (k == i || !IsWritten(graph, stand_ins[k])) continue;
      if (graph.Overlap(TensorOf(operands[i]).storage, TensorOf(operands[k]).storage)) return true;
    }
  }
  return false;
}

}  // namespace

PlacedValues DynamicViews::Build(const Op& op, const Attributes& attributes,
                                 std::span<const Placed> operands, const OpCall& call) {
  const auto build = [&](const Plain& plain) {
    return AsPlaced(attributes.Build(op, plain, call));
  };
  if (&op == &OpOf(Primitive::kViewIndex) && attributes.destinations.empty()) {
    return {BuildIndex(op, attributes, operands, call)};
  }
  if (std::ranges::none_of(operands, IsDynamic)) return build(Origins(operands));
  if (op.kind == Op::Kind::kControl || Widens(op, attributes, operands[0])) {
    return BuildPinned(op, attributes, operands, call);
  }
  if (&op == &OpOf(Primitive::kExpectDisjoint)) {
    return build(ToPlain(operands, [](const Placed& each) {
      return IsDynamic(each) ? each.displacement->whole : each.operand;
    }));
  }
  return BuildOnCopies(op, attributes, operands, call);
}

// The op's own `build` would pin the view, so another takes its place.
Placed DynamicViews::BuildIndex(const Op& op, const Attributes& attributes,
                                std::span<const Placed> operands, const OpCall& call) const {
  Placed view;
  const auto index = [&](const OpCall& bound) {
    view = Index(graph_, {bound.operand(0), operands[0].displacement}, bound.get<Indices>(1));
    return view.operand;
  };
  Plain plain = ToPlain(operands.subspan(1), [&](const Placed& each) { return Gather(each); });
  plain.insert(plain.begin(), operands[0].operand);
  attributes.Build({op.name, "", op.parameters, index}, plain, call);
  return view;
}

PlacedValues DynamicViews::BuildPinned(const Op& op, const Attributes& attributes,
                                       std::span<const Placed> operands, const OpCall& call) const {
  const Plain pinned = ToPlain(operands, [&](const Placed& each) { return Pin(each); });
  return AsPlaced(attributes.Build(op, pinned, call));
}

PlacedValues DynamicViews::BuildOnCopies(const Op& op, const Attributes& attributes,
                                         std::span<const Placed> operands, const OpCall& call) {
  const size_t first_node = graph_.nodes().size();
  Plain stand_ins;
  for (int i = 0; i < std::ssize(operands); ++i) {
    stand_ins.push_back(StandIn(op, attributes, operands[i], i));
  }
  PlacedValues results = AsPlaced(attributes.Build(op, stand_ins, call));
  if (op.kind == Op::Kind::kLaunch && MayUndoWrites(graph_, operands, stand_ins)) {
    graph_.ForgetNodes(first_node);
    return BuildPinned(op, attributes, operands, call);
  }

  std::optional<Operands> at_origins;
  const auto result_at_origins = [&](size_t which) -> const Tensor& {
    if (!at_origins) {
      const size_t node_count = graph_.nodes().size();
      at_origins = attributes.Build(op, Origins(operands), call);
      graph_.ForgetNodes(node_count);
    }
    return std::get<Tensor>((*at_origins)[which]);
  };
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!IsDynamic(operands[i])) continue;
    const auto& stand_in = std::get<Tensor>(stand_ins[i]);
    if (IsWritten(graph_, stand_in)) Scatter(operands[i], stand_in);
    for (size_t k = 0; k < results.size(); ++k) {
      const auto* result = std::get_if<Tensor>(&results[k].operand);
      if (result == nullptr || result->storage != stand_in.storage) continue;
      if (*result == stand_in && IsWritten(graph_, stand_in)) {
        results[k] = operands[i];
      } else if (result_at_origins(k).storage == TensorOf(operands[i]).storage) {
        results[k] = MovedAlike(graph_, result_at_origins(k), operands[i]);
      } else {  // The view's own strides would have taken a copy, as in a reshape.
        results[k] = {Snapshot(graph_, *result)};
      }
    }
  }
  return results;
}

// What an op is given for an operand. One that the op may write gets a copy of its own.
Operand DynamicViews::StandIn(const Op& op, const Attributes& attributes, const Placed& value,
                              int position) {
  if (!IsDynamic(value)) return value.operand;
  const bool is_destination = Names(attributes.destinations, position);
  const bool may_be_written = is_destination || op.kind == Op::Kind::kLaunch ||
                              (op.kind == Op::Kind::kInPlace && position == 0);
  if (!may_be_written) return SharedCopy(value);
  if (!is_destination || IsArgument(attributes, position)) return Gather(value);
  return graph_.Temporary(TensorOf(value).dtype, DenseLike(TensorOf(value).layout));
}

Operand DynamicViews::SharedCopy(const Placed& value) {
  constexpr size_t kMostCopies = 16;
  for (const Copy& copy : copies_) {
    if (copy.view.displacement == value.displacement && copy.view.operand == value.operand) {
      return copy.elements;
    }
  }
  if (copies_.size() == kMostCopies) copies_.pop_front();
  return copies_.emplace_back(Copy{value, Gather(value)}).elements;
}

void DynamicViews::NoteWrite(const Placed& target) {
  const auto* tensor = std::get_if<Tensor>(&target.operand);
  if (tensor == nullptr) return;
  std::erase_if(copies_, [&](const Copy& copy) {
    return graph_.Overlap(tensor->storage, TensorOf(copy.view).storage);
  });
}

Operand DynamicViews::Gather(const Placed& value) const {
  if (!IsDynamic(value)) return value.operand;
  return graph_.Gather(TensorOf(value), value.displacement->offset);
}

Operand DynamicViews::Pin(const Placed& value) const {
  return IsDynamic(value) ? Pinned(graph_, value) : value.operand;
}

// A scatter's loops keep their order, so they are given in that of the view's memory.
void DynamicViews::Scatter(const Placed& view, const Tensor& values) const {
  const Tensor& origin = TensorOf(view);
  CheckWritable(origin);
  const Dims order = MemoryOrder(origin.layout);
  const auto ordered = [&](const Tensor& x) { return x.WithLayout(Permute(x.layout, order)); };
  graph_.Scatter(ordered(origin), view.displacement->offset, AsIs(ordered(values)),
                 view.displacement->is_valid);
}

Tensor PinnedView(const OpCall& call) {
  return Pinned(call.graph, Index(call.graph, {call.operand(0)}, call.get<Indices>(1)));
}

Tensors CheckedIndices(const OpCall& call) {
  const auto& indices = call.get<Indices>(1);
  const Choices choices(call.graph, call.tensor(0), indices);
  Tensors copies;
  for (const std::optional<Tensor>& index : indices) {
    if (index) copies.push_back(Materialize(call.graph, *index, index->dtype));
  }
  choices.AddChecks(call.graph);
  return copies;
}

}  // namespace sw::program
