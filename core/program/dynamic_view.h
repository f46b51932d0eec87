// Views whose place only the device knows, such as `x[i]` where i is an array of rank 0.
//
// No tensor can express that, so the view is the one at index 0 together with an offset. Ops know
// nothing of this. They are given a gathered copy, and what they write is scattered back:
//
//   %2 = view.index(%0, [%1])         s2 = map view.index(s1)          the offset
//   subtract(%2, 1) -> %2       =>    s3 = gather(s2, s0)
//                                     s4 = map subtract(s3, 1)
//                                     s0 = scatter(s4, s2)
//
// An op that gives a view of the copy is applied to the view at index 0 instead, and the offset
// stays. Where only real memory will do, as for a loop's state, the view is pinned: the host reads
// the offset and binds a reference (compiler/graph/control.h), which on a GPU takes a wait.
#pragma once

#include <deque>
#include <memory>

#include "core/program/attributes.h"

namespace sw::program {

struct Displacement {
  Tensor offset;    // of rank 0, in the view's elements; within range even if an index is not
  Tensor is_valid;  // whether all indexes are
  Tensor whole;     // what the view was first taken of
};

// What a value of a program is in a graph.
struct Placed {
  Operand operand = Scalar();
  std::shared_ptr<const Displacement> displacement;  // null unless it is a dynamic view
};
using PlacedValues = absl::InlinedVector<Placed, 3>;

// Adds ops to a graph, whether or not their operands are dynamic views.
class DynamicViews {
 public:
  explicit DynamicViews(Graph& graph) : graph_(graph) {}

  PlacedValues Build(const Op& op, const Attributes& attributes, std::span<const Placed> operands,
                     const OpCall& call);
  // An ordinary operand: a new copy, or one that names the same memory.
  Operand Gather(const Placed& value) const;
  Operand Pin(const Placed& value) const;

  // Ops that read the same view share one copy, until one of these says that it may be stale.
  void NoteWrite(const Placed& target);
  void NoteRegionEdge() { copies_.clear(); }

 private:
  struct Copy {
    Placed view;
    Operand elements;
  };

  Placed BuildIndex(const Op& op, const Attributes& attributes, std::span<const Placed> operands,
                    const OpCall& call) const;
  PlacedValues BuildPinned(const Op& op, const Attributes& attributes,
                           std::span<const Placed> operands, const OpCall& call) const;
  PlacedValues BuildOnCopies(const Op& op, const Attributes& attributes,
                             std::span<const Placed> operands, const OpCall& call);
  Operand StandIn(const Op& op, const Attributes& attributes, const Placed& value, int position);
  Operand SharedCopy(const Placed& value);
  void Scatter(const Placed& view, const Tensor& values) const;

  Graph& graph_;
  std::deque<Copy> copies_;
};

// The `build` of the primitives view.index, which outside a program is pinned, and view.indices.
Tensor PinnedView(const OpCall& call);
Tensors CheckedIndices(const OpCall& call);

}  // namespace sw::program
