// Keeps fusion from raising peak memory above that of the unfused graph, much as a compiler watches
// register pressure. Inlining a node past other stages extends the live ranges of its inputs:
//
//   total = 0; for w in weights: total = total + x @ w
//
// would otherwise become one kernel of additions, with every product stored until then.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/graph/graph.h"

namespace sw {

// Tracks liveness as fusion walks from the last node to the first. Kernels are numbered in that
// order too, so kernel 0 runs last. Each call takes logarithmic time.
class MemoryPressure {
 public:
  MemoryPressure(const Graph& graph, std::span<const Operand> results);

  // Whether there is room to compute the node in the kernels that read it.
  bool AllowsInlining(const Node& node) const;
  void NoteInlined(const Node& node);
  void NoteStored(const Node& node, int kernel);

 private:
  static constexpr int kNoKernel = INT32_MAX;

  using Storages = absl::InlinedVector<int, 4>;

  struct Value {
    // The storages that a read of this value is assumed to keep live. They are its inputs' sources
    // if those are few and about as small as the value, and otherwise its own storage. The caller's
    // arrays have none, since they are live anyway.
    Storages sources;
    const Node* first_writer = nullptr;
    int last_reader = kNoKernel;
    int held_until = kNoKernel;  // the last kernel to run for which its bytes are counted
  };

  // The bytes that are alive during each kernel, as a segment tree of their differences. They are
  // doubles because arrays that are never stored may be too large to add up.
  class Profile {
   public:
    explicit Profile(size_t kernels = 0);
    // Add changes the live bytes of `kernel` and of all that run before it. Most is the peak over
    // the same kernels.
    void Add(int kernel, double bytes);
    double Most(int kernel) const;

   private:
    struct Range {
      double sum = 0;
      double most = 0;  // of the sums of its prefixes
    };
    std::vector<Range> tree_;
  };

  double UnfusedPeak(std::span<const Operand> results) const;
  void FindSources(const Node& node);
  Storages SourcesOfInputs(const Node& node) const;
  double BytesOf(int storage) const;
  void ReadInputs(const Node& node, int kernel);
  void Hold(int storage, int kernel);

  const Graph& graph_;
  std::vector<Value> values_;  // by storage; empty if the graph is too small to matter
  Profile profile_;
  double budget_ = 0;
  int newest_kernel_ = 0;
};

}  // namespace sw
