// The running state of a reduction in one work-item.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

class Accumulator {
 public:
  // A value, and its index for argmin and argmax.
  struct Item {
    ir::Value value;
    ir::Value position;
  };

  Accumulator(ir::Builder& builder, Reduction reduction, DType value_type, DType position_type);

  // Accumulates the item, if the optional condition `exists` holds. `comes_later` promises that its
  // position follows those of all earlier items, so ties need no comparison of positions.
  void Take(Item item, ir::Value exists, bool comes_later);
  Item Get() const;
  // Reduces the accumulators of a team. Every work-item of the team gets the result.
  Item CombineTeam(uint32_t team_size) const;

 private:
  ir::Value Identity() const;
  ir::Value NoPosition() const;
  ir::Value IsBetter(const Item& item, const Item& best, bool comes_later) const;

  ir::Builder& builder_;
  Reduction reduction_;
  DType value_type_;
  DType position_type_;
  Item variables_;
};

}  // namespace sw
