#include "core/algorithms/product/regrouping.h"

#include <algorithm>

#include "core/compiler/fusion/mapping.h"

namespace sw {
namespace {

// These keep the search short, however long the graph.
constexpr size_t kRecentNodes = 32;
constexpr int kLongestChain = 6;

const Node* ProducerOf(const Graph& graph, int storage) {
  if (graph.storages()[storage].is_external) return nullptr;
  const auto recent = std::span(graph.nodes()).last(std::min(graph.nodes().size(), kRecentNodes));
  const auto node = std::ranges::find_if(recent, [&](const Node& other) {
    return !other.is_opaque() && other.target.storage == storage;
  });
  return node == recent.end() || node->reduction || graph.storages()[storage].is_reassigned
             ? nullptr
             : &*node;
}

bool HasNarrowerSource(const Graph& graph, const Tensor& x, int bits, int steps) {
  if (Bits(x.dtype) < bits && x.dtype != DType::kBool) return true;
  const Node* node = steps == 0 ? nullptr : ProducerOf(graph, x.storage);
  return node != nullptr && std::ranges::any_of(node->inputs, [&](const Input& input) {
           const auto* source = std::get_if<Tensor>(&input.source);
           return source != nullptr && HasNarrowerSource(graph, *source, bits, steps - 1);
         });
}

std::optional<AxisCut> CutAtEdgesOf(const Layout& dense, const Layout& view) {
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    const int64_t stride = view.strides[axis];
    for (size_t other = 0; other < dense.rank() && stride > 0; ++other) {
      const int64_t inner = dense.strides[other] / stride;
      if (dense.shape[other] > 1 && inner > 1 && inner < view.shape[axis] &&
          dense.strides[other] % stride == 0 && view.shape[axis] % inner == 0) {
        return {{axis, inner}};
      }
    }
  }
  return std::nullopt;
}

std::optional<AxisCut> FindCut(const Graph& graph, const Tensor& view, int steps) {
  const Node* node = steps == 0 ? nullptr : ProducerOf(graph, view.storage);
  if (node == nullptr || node->target.dtype != view.dtype) return std::nullopt;
  if (const std::optional<AxisCut> cut = CutAtEdgesOf(node->target.layout, view.layout)) return cut;
  Access access{view.storage, view.dtype, view.layout.offset, view.layout.strides};
  for (size_t axis = 0; axis < view.layout.rank(); ++axis) {
    if (view.shape()[axis] == 1) access.strides[axis] = 0;
  }
  const std::optional<Mapping> mapping = Mapping::Find(access, view.shape(), node->target);
  if (!mapping || node->kind != Node::Kind::kMap) return std::nullopt;
  for (const Input& input : node->inputs) {
    const auto* source = std::get_if<Tensor>(&input.source);
    if (source == nullptr) continue;
    const Access read = mapping->Locate(*source);
    const Tensor seen = source->WithLayout({view.shape(), read.strides, read.offset});
    if (const std::optional<AxisCut> cut = FindCut(graph, seen, steps - 1)) return cut;
  }
  return std::nullopt;
}

}  // namespace

std::optional<AxisCut> FindMergedAxes(const Graph& graph, const Tensor& factor) {
  if (!HasNarrowerSource(graph, factor, Bits(factor.dtype), kLongestChain)) return std::nullopt;
  return FindCut(graph, factor, kLongestChain);
}

}  // namespace sw
