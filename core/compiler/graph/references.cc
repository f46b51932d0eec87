#include "core/compiler/graph/references.h"

#include <algorithm>

namespace sw {
namespace {

// What the plain program's variable would name.
const Tensor& Named(const Control::Binding& binding) {
  return binding.original ? *binding.original : binding.source;
}

std::pair<int, int> Ordered(int a, int b) { return {std::min(a, b), std::max(a, b)}; }

// Marks the storages whose writes matter even if no later node reads them: those that a reference
// may name, and those that the next step of a loop may read.
void MarkObserved(std::span<const Node> nodes, std::span<Storage> storages) {
  std::vector<int> outside = {0};  // for each open construct, how many storages are outside a loop
  const auto note_write = [&](const Tensor& target) {
    if (target.storage < outside.back()) storages[target.storage].is_observed = true;
  };
  for (const Node& node : nodes) {
    if (!node.is_opaque()) note_write(node.target);
    if (node.routine) std::ranges::for_each(node.routine->writes, note_write);
    if (!node.control) continue;
    const Control& control = *node.control;
    if (control.kind == Control::Kind::kEnd) outside.pop_back();
    if (control.opens()) {
      outside.push_back(control.kind == Control::Kind::kIf ? outside.back()
                                                           : control.first_storage);
    }
    for (const Control::Binding& binding : control.bindings) {
      storages[binding.reference.storage].is_observed = true;
      storages[Named(binding).storage].is_observed = true;
    }
  }
}

// Binds the inputs themselves where SafeToRead's copies are not needed. Returns whether it did.
bool DropNeedlessCopies(const Graph& graph, std::span<Node> nodes) {
  bool has_dropped = false;
  for (Node& node : nodes) {
    if (!node.control || !node.control->precaution) continue;
    const auto [input, targets] = *node.control->precaution;
    if (MayOverlapAny(graph, input, targets)) continue;
    node.inputs = {{input, input.dtype}};
    node.control = std::make_shared<const Control>(Control{
        .kind = Control::Kind::kBind, .bindings = {{node.control->bindings[0].reference, input}}});
    has_dropped = true;
  }
  return has_dropped;
}

}  // namespace

ReferenceAliases::ReferenceAliases(const Graph& graph) : constructs_(graph.storages().size(), -1) {
  for (int storage = 0; storage < std::ssize(graph.storages()); ++storage) {
    sets_.push_back(graph.AliasSetOf(storage));
  }
  for (const Node& node : graph.nodes()) {
    if (node.control) Unite(*node.control);
  }
  for (int storage = 0; storage < std::ssize(sets_); ++storage) sets_[storage] = Find(storage);
}

int ReferenceAliases::Find(int storage) {
  while (sets_[storage] != storage) storage = sets_[storage] = sets_[sets_[storage]];
  return storage;
}

// A fresh source is written in new memory each time, so it only links the references that share it.
void ReferenceAliases::Unite(const Control& bind) {
  HashMap<int, int> first_reference;  // by fresh source
  for (const Control::Binding& binding : bind.bindings) {
    const int reference = binding.reference.storage;
    constructs_[reference] = bind.bindings.front().reference.storage;
    int other = Named(binding).storage;
    if (binding.is_fresh) other = first_reference.try_emplace(other, reference).first->second;
    const int set = Find(other);
    sets_[Find(reference)] = set;
  }
}

bool ReferenceAliases::FindMeetings(const Graph& graph) {
  const size_t known = meetings_.size();
  for (const Node& node : graph.nodes()) {
    if (!node.control) continue;
    HashMap<int, std::vector<const Control::Binding*>> by_set;
    for (const Control::Binding& binding : node.control->bindings) {
      std::vector<const Control::Binding*>& others = by_set[SetOf(binding.reference.storage)];
      for (const Control::Binding* other : others) {
        if (!MayOverlap(graph, Named(binding), Named(*other))) continue;
        meetings_.insert(Ordered(binding.reference.storage, other->reference.storage));
      }
      others.push_back(&binding);
    }
  }
  return meetings_.size() > known;
}

bool ReferenceAliases::Overlap(int a, int b) const {
  if (SetOf(a) != SetOf(b)) return false;
  return constructs_[a] != constructs_[b] || meetings_.contains(Ordered(a, b));
}

void Graph::ResolveReferences() {
  if (!has_control_) return;
  const auto analyse = [&] {
    reference_aliases_ = nullptr;
    const auto aliases = std::make_shared<ReferenceAliases>(*this);
    reference_aliases_ = aliases;
    while (aliases->FindMeetings(*this)) {
    }
  };
  analyse();
  if (DropNeedlessCopies(*this, nodes_)) analyse();
  MarkObserved(nodes_, storages_);
}

}  // namespace sw
