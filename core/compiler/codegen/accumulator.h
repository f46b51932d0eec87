// The arithmetic of one reduction term, and its running state in one work-item.
#pragma once

#include "core/compiler/codegen/nest_writer.h"
#include "core/compiler/schedule/order_keys.h"

namespace sw {

// Says how a reduction's elements are represented while they are combined. Integers stay as narrow
// as is exact, so that a vector holds more of them. For a sum of uint8 on the CPU:
//
//   uint8 elements  ->  uint16 in each lane  ->  uint32 across the team  ->  the uint64 result
class Reducer {
 public:
  // For a kReduce term, of which a work-item takes at most `in_turn` elements.
  Reducer(NestWriter& writer, int term, int64_t in_turn);
  // For a kInnerReduce term.
  static Reducer Inner(NestWriter& writer, int term);

  const Reduction& reduction() const { return term_->reduction; }
  NestWriter& writer() const { return *writer_; }

  // These have the type in which a work-item combines. `terms` are the values at one point.
  ir::Value Identity() const;
  ir::Value Element(std::span<const ir::Value> terms) const;
  ir::Value Combine(ir::Value a, ir::Value b) const { return Apply(reduction().combine, a, b); }

  // Widens a work-item's total to the type in which its team combines.
  ir::Value ForTeam(ir::Value total) const { return Convert(total, team_type_); }
  // Turns a total of either type into the term's AccumulatorType, or into the term's value.
  ir::Value Decode(ir::Value total) const;
  ir::Value Result(ir::Value total) const;

 private:
  NestWriter* writer_;
  const Term* term_;
  OrderKeys keys_;
  int source_;  // the reduced term, or the narrower one that it is cast from
  DType type_;
  DType team_type_;
};

class Accumulator {
 public:
  // A value, and its index for argmin and argmax.
  struct Item {
    ir::Value value;
    ir::Value position;
  };

  explicit Accumulator(const Reducer& reducer);

  // Accumulates the item, if the optional condition `exists` holds. `comes_later` promises that its
  // position follows those of all earlier items, so ties need no comparison of positions.
  void Take(Item item, ir::Value exists, bool comes_later);
  Item Get() const;
  // Reduces the accumulators of a team. Every work-item of the team gets the result.
  Item CombineTeam(uint32_t team_size) const;

 private:
  ir::Value IsBetter(const Item& item, const Item& best, bool comes_later) const;

  Reducer reducer_;
  ir::Builder& builder_;
  Item variables_;
};

}  // namespace sw
