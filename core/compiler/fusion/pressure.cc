#include "core/compiler/fusion/pressure.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sw {
namespace {

// Up to this many bytes, saving a kernel matters more than saving memory.
constexpr double kAlwaysAllowedBytes = 1 << 20;
// Room for small values beside large ones, such as a mean for each row.
constexpr double kSlack = 1 + (1.0 / 64);
constexpr size_t kMostSources = 4;

template <typename Visit>
void ForEachRead(const Node& node, const Visit& visit) {
  for (const Input& input : node.inputs) {
    if (const auto* tensor = std::get_if<Tensor>(&input.source)) visit(tensor->storage);
  }
}

template <typename Visit>
void ForEachWritten(const Node& node, const Visit& visit) {
  if (!node.is_opaque()) visit(node.target.storage);
  if (!node.routine) return;
  for (const Tensor& target : node.routine->writes) visit(target.storage);
}

}  // namespace

MemoryPressure::Profile::Profile(size_t kernels) : tree_(2 * std::bit_ceil(kernels + 1)) {}

void MemoryPressure::Profile::Add(int kernel, double bytes) {
  size_t i = (tree_.size() / 2) + kernel;
  tree_[i].most = tree_[i].sum += bytes;
  for (i /= 2; i > 0; i /= 2) {
    const Range& left = tree_[2 * i];
    const Range& right = tree_[(2 * i) + 1];
    tree_[i] = {left.sum + right.sum, std::max(left.most, left.sum + right.most)};
  }
}

double MemoryPressure::Profile::Most(int kernel) const {
  size_t i = (tree_.size() / 2) + kernel;
  double before = 0;
  Range rest = tree_[i];
  for (; i > 1; i /= 2) {
    const Range& sibling = tree_[i ^ 1];
    if (i % 2 == 1) {
      before += sibling.sum;
    } else {
      rest = {rest.sum + sibling.sum, std::max(rest.most, rest.sum + sibling.most)};
    }
  }
  return before + rest.most;
}

MemoryPressure::MemoryPressure(const Graph& graph, std::span<const Operand> results)
    : graph_(graph) {
  double total = 0;
  for (int storage = 0; storage < std::ssize(graph.storages()); ++storage) {
    total += BytesOf(storage);
  }
  if (total <= kAlwaysAllowedBytes) return;
  values_.resize(graph.storages().size());
  size_t kernels = 0;
  for (const Node& node : graph.nodes()) kernels += node.starts ? node.starts->size() : 1;
  profile_ = Profile(kernels);
  for (const Node& node : graph.nodes()) FindSources(node);
  budget_ = std::max(kSlack * UnfusedPeak(results), kAlwaysAllowedBytes);
  for (const Operand& result : results) {
    if (const auto* tensor = std::get_if<Tensor>(&result)) Hold(tensor->storage, 0);
  }
}

bool MemoryPressure::AllowsInlining(const Node& node) const {
  if (values_.empty()) return true;
  const int storage = node.target.storage;
  const int kernel = values_[storage].last_reader;
  // Inlining is free if no kernel runs between the node and its readers, or if the value's sources
  // were counted in its place when it was read.
  if (kernel >= newest_kernel_ || values_[storage].held_until == kNoKernel) return true;
  double extra = -BytesOf(storage);
  for (const int source : SourcesOfInputs(node)) {
    if (values_[source].held_until > kernel) extra += BytesOf(source);
  }
  return extra <= 0 || profile_.Most(kernel) + extra <= budget_;
}

void MemoryPressure::NoteInlined(const Node& node) {
  if (values_.empty()) return;
  const Value& value = values_[node.target.storage];
  if (value.held_until != kNoKernel) profile_.Add(value.held_until, -BytesOf(node.target.storage));
  ReadInputs(node, value.last_reader);
}

void MemoryPressure::NoteStored(const Node& node, int kernel) {
  if (values_.empty()) return;
  newest_kernel_ = kernel;
  ReadInputs(node, kernel);
  ForEachWritten(node, [&](int storage) {
    Value& value = values_[storage];
    Hold(storage, std::min(kernel, value.last_reader));
    if (value.first_writer != &node) return;
    value.first_writer = nullptr;  // A routine may write a storage twice.
    profile_.Add(kernel + 1, -BytesOf(storage));
  });
}

// The peak of live bytes if every node is stored, and each temporary is freed after its last use.
double MemoryPressure::UnfusedPeak(std::span<const Operand> results) const {
  std::vector<bool> is_alive(values_.size());
  double alive = 0;
  const auto use = [&](int storage) {
    if (!is_alive[storage]) alive += BytesOf(storage);
    is_alive[storage] = true;
  };
  for (const Operand& result : results) {
    if (const auto* tensor = std::get_if<Tensor>(&result)) use(tensor->storage);
  }
  double peak = 0;
  for (size_t position = graph_.nodes().size(); position-- > 0;) {
    const Node& node = graph_.nodes()[position];
    ForEachRead(node, use);
    ForEachWritten(node, use);
    peak = std::max(peak, alive);
    ForEachWritten(node, [&](int storage) {
      if (values_[storage].first_writer != &node || !is_alive[storage]) return;
      is_alive[storage] = false;
      alive -= BytesOf(storage);
    });
  }
  return peak;
}

void MemoryPressure::FindSources(const Node& node) {
  ForEachWritten(node, [&](int storage) {
    const Storage& written = graph_.storages()[storage];
    Value& value = values_[storage];
    if (written.is_external || value.first_writer != nullptr) return;
    value.first_writer = &node;
    value.sources = {storage};
    if (node.reduction || written.is_reassigned) return;
    Storages sources = SourcesOfInputs(node);
    double bytes = 0;
    for (const int source : sources) bytes += BytesOf(source);
    if (sources.size() <= kMostSources && bytes <= kSlack * BytesOf(storage)) {
      value.sources = std::move(sources);
    }
  });
}

MemoryPressure::Storages MemoryPressure::SourcesOfInputs(const Node& node) const {
  Storages sources;
  ForEachRead(node, [&](int storage) {
    for (const int source : values_[storage].sources) {
      if (std::ranges::count(sources, source) == 0) sources.push_back(source);
    }
  });
  return sources;
}

double MemoryPressure::BytesOf(int storage) const {
  const Storage& held = graph_.storages()[storage];
  return held.is_external || held.is_reference ? 0 : static_cast<double>(held.bytes);
}

void MemoryPressure::ReadInputs(const Node& node, int kernel) {
  ForEachRead(node, [&](int storage) {
    Value& value = values_[storage];
    value.last_reader = std::min(value.last_reader, kernel);
    if (node.is_opaque()) return Hold(storage, kernel);  // Nothing is inlined into a routine.
    for (const int source : value.sources) Hold(source, kernel);
  });
}

void MemoryPressure::Hold(int storage, int kernel) {
  int& held_until = values_[storage].held_until;
  if (kernel >= held_until) return;
  if (held_until != kNoKernel) profile_.Add(held_until, -BytesOf(storage));
  profile_.Add(kernel, BytesOf(storage));
  held_until = kernel;
}

}  // namespace sw
