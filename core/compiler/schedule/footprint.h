// What stages read and write, for the passes that move one stage past others.
#pragma once

#include <algorithm>

#include "core/compiler/fusion/fusion.h"

namespace sw {

// The most unrelated stages between two that are merged. It keeps the time to merge linear.
inline constexpr size_t kMostPassed = 8;

// The read and write sets of one or more stages, which decide whether stages may be reordered.
class Footprint {
 public:
  void Add(const LoopNest& nest) {
    for (const Term& term : nest.terms) {
      if (term.reads_memory()) Note(reads_, term.access.storage);
    }
    for (const Store& store : nest.stores) Note(writes_, store.access.storage);
  }

  void Add(const Stage& stage) {
    if (const auto* nest = std::get_if<LoopNest>(&stage)) return Add(*nest);
    const Node& node = *std::get<const Node*>(stage);
    // Nothing moves across a marker of control flow, nor across a check, whose failure must stop
    // the stages after it and not those before.
    is_barrier_ = is_barrier_ || !node.routine;
    if (!node.routine) return;
    for (const Tensor& tensor : node.routine->reads) Note(reads_, tensor.storage);
    for (const Tensor& tensor : node.routine->writes) Note(writes_, tensor.storage);
  }

  bool Feeds(const Footprint& later, const Graph& graph) const {
    return Meet(writes_, later.reads_, graph);
  }

  bool SharesInputs(const Footprint& other, const Graph& graph) const {
    return Meet(reads_, other.reads_, graph);
  }

  bool Conflicts(const Footprint& other, const Graph& graph) const {
    if (is_empty() || other.is_empty()) return false;
    return is_barrier_ || other.is_barrier_ || Feeds(other, graph) || other.Feeds(*this, graph) ||
           Meet(writes_, other.writes_, graph);
  }

 private:
  using Storages = absl::InlinedVector<int, 8>;

  static void Note(Storages& storages, int storage) {
    if (storages.empty() || storages.back() != storage) storages.push_back(storage);
  }

  static bool Meet(const Storages& some, const Storages& others, const Graph& graph) {
    return std::ranges::any_of(some, [&](int one) {
      return std::ranges::any_of(others, [&](int other) { return graph.Overlap(one, other); });
    });
  }

  bool is_empty() const { return !is_barrier_ && reads_.empty() && writes_.empty(); }

  Storages reads_;
  Storages writes_;
  bool is_barrier_ = false;
};

template <typename Work>
Footprint FootprintOf(const Work& work) {
  Footprint footprint;
  footprint.Add(work);
  return footprint;
}

}  // namespace sw
