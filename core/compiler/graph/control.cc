#include "core/compiler/graph/control.h"

#include <algorithm>
#include <cmath>

#include "core/device/traits.h"

namespace sw {

bool MayOverlapAny(const Graph& graph, const Tensor& input, std::span<const Tensor> targets) {
  return std::ranges::any_of(targets,
                             [&](const Tensor& other) { return MayOverlap(graph, input, other); });
}

Tensor SafeToRead(Graph& graph, const Tensor& input, std::vector<Tensor> targets) {
  if (!MayOverlapAny(graph, input, targets)) return input;
  Tensor copy = graph.Copy(input, DenseLike(input.layout));
  const auto is_reference = [&](const Tensor& x) {
    return graph.storages()[x.storage].is_reference;
  };
  const bool is_undecided = is_reference(input) || std::ranges::any_of(targets, is_reference);
  if (!is_undecided || !IsDense(input.layout) || !graph.storages()[input.storage].is_aligned) {
    return copy;
  }
  Tensor reference = graph.Reference(copy, /*is_aligned=*/true);
  graph.Add(Control{.kind = Control::Kind::kBind,
                    .bindings = {{reference, copy, /*is_fresh=*/true}},
                    .precaution = {{input, std::move(targets)}}});
  return reference;
}

Layout FromLowest(Layout layout) {
  layout.offset = layout.count() == 0 ? 0 : -ReachOf(layout.shape, layout.strides).lowest;
  return layout;
}

RuntimeFloat ReserveCounter(Graph& graph) {
  return std::get<RuntimeFloat>(graph.Fold({[](double, double) { return 0.0; }, false, false}));
}

double IntegerAsDouble(uint64_t bits, DType dtype) {
  if (!IsSigned(dtype)) return static_cast<double>(bits);
  const int unused = 64 - Bits(dtype);
  return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

void CheckBound(double bound, const DeviceTraits& device) {
  if (bound != std::floor(bound)) Fail(SW_WRONG_TYPE, "a bound must be an integer, not ", bound);
  const int bits = std::min(Bits(device.DefaultInteger()) - 1, 53);
  if (std::abs(bound) >= std::ldexp(1.0, bits)) {
    Fail(SW_OVERFLOW, "the bound ", bound, " exceeds the limit of 2**", bits, " - 1");
  }
}

Tensor Graph::Reference(const Tensor& like, bool is_aligned) {
  Tensor tensor{static_cast<int>(storages_.size()), like.dtype, FromLowest(like.layout),
                like.read_only};
  int64_t count = 0;
  if (like.layout.count() > 0) {
    count = tensor.layout.offset + ReachOf(like.shape(), like.layout.strides).highest + 1;
  }
  storages_.push_back({.bytes = static_cast<uint64_t>(count * ItemSize(like.dtype)),
                       .is_aligned = is_aligned,
                       .is_reference = true});
  return tensor;
}

void Graph::Add(Control control) {
  std::vector<Tensor> reads;
  for (const Operand& operand : control.operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand)) reads.push_back(*tensor);
  }
  for (const Control::Binding& binding : control.bindings) {
    reads.push_back(binding.source);
    if (binding.original) reads.push_back(*binding.original);
  }
  has_control_ = true;
  AddOpaque({.kind = Node::Kind::kControl,
             .control = std::make_shared<const Control>(std::move(control))},
            reads);
}

}  // namespace sw
