// Alias analysis for the references of a graph (control.h).
//
// As in Steensgaard's analysis, a reference shares an alias set with all that is ever bound to it.
// That alone would make two buffers that swap places seem to overlap, so the references of one
// construct are also compared pair by pair:
//
//   bind s2 = s0, s3 = s1
//   for f0 in range(0, 9)           s0, s1, s2 and s3 form one set,
//   s3 = map copy(s2)         =>    but s2 and s3 never name the same memory
//   bind s2 = s3, s3 = s2
//   end
#pragma once

#include <utility>
#include <vector>

#include "core/base/hash_tables.h"
#include "core/compiler/graph/control.h"

namespace sw {

class ReferenceAliases {
 public:
  // Finds the sets. No two references of a construct overlap until FindMeetings has added them.
  explicit ReferenceAliases(const Graph& graph);
  // Adds the pairs that may name the same memory at once, as far as `graph` can tell yet. Returns
  // whether there were new ones.
  bool FindMeetings(const Graph& graph);

  int SetOf(int storage) const { return storage < std::ssize(sets_) ? sets_[storage] : storage; }
  // For two different storages, at least one of which is a reference.
  bool Overlap(int a, int b) const;

 private:
  int Find(int storage);
  void Unite(const Control& bind);

  std::vector<int> sets_;        // by storage
  std::vector<int> constructs_;  // by storage: the first reference that is bound with it, or -1
  HashSet<std::pair<int, int>> meetings_;
};

}  // namespace sw
