// The cost model for joins: concat, pad and their kin. A stored join costs a kernel for each piece
// and a trip through memory. An inlined one costs guards, and each iteration computes every piece.
// The CPU avoids both where it splits the nest (schedule/split_guards.h), but its inner loops are
// then no longer than the pieces' rows.
//
// Costs are in instructions for one element, as in Node::cost.
#pragma once

#include <functional>

#include "core/compiler/fusion/domain.h"

namespace sw {

class JoinCosts {
 public:
  // The cost of computing an element of a storage in place of loading it. Nothing if it is too
  // costly to repeat, and will be stored.
  using ProducerCost = std::function<std::optional<int>(int storage)>;

  JoinCosts(const DeviceTraits& device, const Node& join, ProducerCost producer_cost);

  // Counts the cost of inlining the join for one read. `root` gives the nest its shape.
  void AddRead(const Node& root, const Mapping& mapping, const Domain& domain);
  // Whether the reads so far cost no more than storing the join would.
  bool PrefersInlining() const;

  // Whether to store it with one kernel rather than with one for each piece.
  bool PrefersOneKernel() const;

 private:
  double OfGuards(const Node& root, std::span<const PieceRead> reads) const;

  const DeviceTraits& device_;
  const Node& join_;
  const ProducerCost producer_cost_;
  double inlined_ = 0;
  const Node* last_split_ = nullptr;  // the root of a nest whose split has been counted
};

// Whether guards would cost the CPU more than a few more kernels, in a map that stores to `target`.
bool IsWorthSplitting(const Layout& target);

// Whether a nest with this root will be split at the edges of a domain.
bool WillSplit(const DeviceTraits& device, const Node& root, const Domain& domain);

}  // namespace sw
