#include "core/compiler/fusion/repeated_checks.h"

#include <algorithm>

namespace sw {
namespace {

// Comparing only with this many earlier reports keeps the pass linear.
constexpr size_t kMostRemembered = 16;

bool ComputeTheSame(const Node& a, const Node& b) {
  return a.function == b.function && a.target.dtype == b.target.dtype &&
         std::ranges::equal(a.inputs, b.inputs, [](const Input& x, const Input& y) {
           return x.source == y.source && x.as == y.as;
         });
}

bool Reads(const Graph& graph, const Node& node, const Tensor& written) {
  return std::ranges::any_of(node.inputs, [&](const Input& input) {
    const auto* tensor = std::get_if<Tensor>(&input.source);
    return tensor != nullptr && graph.Overlap(tensor->storage, written.storage);
  });
}

}  // namespace

HashSet<int> FindRepeatedChecks(const Graph& graph) {
  HashSet<int> reports;
  for (const Node& node : graph.nodes()) {
    if (node.check) reports.insert(node.check->report.storage);
  }
  HashSet<int> repeated;
  if (reports.size() < 2) return repeated;

  std::vector<const Node*> valid;  // the nodes that made reports, from inputs that are unchanged
  const auto note_write = [&](const Tensor& target) {
    std::erase_if(valid, [&](const Node* earlier) { return Reads(graph, *earlier, target); });
  };
  for (const Node& node : graph.nodes()) {
    if (node.routine) {
      std::ranges::for_each(node.routine->writes, note_write);
    } else if (node.is_opaque()) {
      if (!node.check) valid.clear();
    } else if (graph.storages()[node.target.storage].is_reassigned) {
      note_write(node.target);
    } else if (node.function != nullptr && reports.contains(node.target.storage)) {
      const auto is_same = [&](const Node* earlier) { return ComputeTheSame(*earlier, node); };
      if (std::ranges::any_of(valid, is_same)) {
        repeated.insert(node.target.storage);
        continue;
      }
      if (valid.size() == kMostRemembered) valid.erase(valid.begin());
      valid.push_back(&node);
    }
  }
  return repeated;
}

}  // namespace sw
