// The control flow of a plan that has loops or choices: its launches and checks, cut into basic
// blocks at the graph's markers (compiler/graph/control.h).
//
// A temporary that is bound to a reference may outlive the step that made it, so it has no place in
// the arena. A block acquires a buffer for it that nothing else names, and a loop whose body makes
// a new state thus alternates between two. A flag or a bound gets a buffer too, for the host to
// read.
//
//   bind s1 = s0
//   for f0 in range(0, 9)
//   acquire s3
//   launch fori_loop, multiply: s1 -> s3
//   bind s1 = s3
//   release s3
//   end
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/compiler/graph/control.h"
#include "core/plan/arena.h"

namespace sw {

struct Flow {
  // Its parts take effect in this order.
  struct Block {
    std::vector<int> acquired;  // storages
    // Its launches and checks begin where those of the block before it end.
    size_t launches_end = 0;
    size_t checks_end = 0;
    std::shared_ptr<const Control> control;  // null in the last block
    std::vector<int> released;
    // The block that ends with the matching marker: the opening one for kEnd, the kElse for kIf,
    // and otherwise the kEnd.
    size_t partner = 0;
  };

  // A storage that a block's launches or checks use.
  struct Use {
    size_t block;
    int storage;
  };

  bool empty() const { return blocks.empty(); }
  // Sets each block's partner.
  void MatchMarkers();
  // Stretches the lifetimes, which are by storage, over the constructs that use a storage from
  // outside. Takes away those of the references and of all that a marker uses, which the blocks
  // acquire and release instead. The uses are in the order of their blocks.
  void PlanLifetimes(const Graph& graph, std::span<const Use> uses, std::span<const int> results,
                     std::span<std::optional<Lifetime>> lifetimes);

  std::vector<Block> blocks;
};

}  // namespace sw
