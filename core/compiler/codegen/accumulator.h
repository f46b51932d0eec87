// The running state of a reduction in one work-item.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

class Accumulator {
 public:
  // A value, and where it stands if the reduction finds positions.
  struct Item {
    ir::Value value;
    ir::Value position;
  };

  Accumulator(ir::Builder& builder, Reduction reduction, DType value_type, DType position_type);

  // `exists` is an optional condition. `comes_later` promises that the item stands after all that
  // were taken before it, which saves comparing positions.
  void Take(Item item, ir::Value exists, bool comes_later);
  Item Get() const;
  // The same in every work-item of the team.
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
