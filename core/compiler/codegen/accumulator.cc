#include "core/compiler/codegen/accumulator.h"

#include <limits>

namespace sw {

using ir::Op;
using ir::Value;

Accumulator::Accumulator(ir::Builder& builder, Reduction reduction, DType value_type,
                         DType position_type)
    : builder_(builder),
      reduction_(reduction),
      value_type_(value_type),
      position_type_(position_type) {
  variables_.value = builder.Variable(Identity());
  // The position starts at 0, and an item that equals the identity never replaces it. That is
  // correct: if such an item is the extreme, then all items equal it and position 0 is the answer.
  if (reduction.finds_position) {
    variables_.position = builder.Variable(builder.Constant(position_type, 0));
  }
}

void Accumulator::Take(Item item, Value exists, bool comes_later) {
  const Item best = Get();
  if (!reduction_.finds_position) {
    const Value value = exists.exists() ? Select(exists, item.value, Identity()) : item.value;
    builder_.Set(variables_.value, Apply(reduction_.combine, best.value, value));
    return;
  }
  item.position = Convert(item.position, position_type_);
  Value is_better = IsBetter(item, best, comes_later);
  if (exists.exists()) is_better = is_better & exists;
  builder_.Set(variables_.value, Select(is_better, item.value, best.value));
  builder_.Set(variables_.position, Select(is_better, item.position, best.position));
}

Accumulator::Item Accumulator::Get() const {
  return {builder_.Get(variables_.value),
          reduction_.finds_position ? builder_.Get(variables_.position) : Value()};
}

Accumulator::Item Accumulator::CombineTeam(uint32_t team_size) const {
  const Item own = Get();
  if (team_size == 1) return own;
  const Value best = TeamReduce(own.value, {reduction_.combine, team_size});
  if (!reduction_.finds_position) return {best};
  Value is_best = own.value == best;
  if (IsFloat(value_type_)) is_best = is_best | IsNan(own.value);
  return {best, TeamReduce(Select(is_best, own.position, NoPosition()), {Op::kMin, team_size})};
}

Value Accumulator::Identity() const {
  if (reduction_.combine == Op::kAdd) return builder_.Constant(value_type_, 0);
  if (reduction_.combine == Op::kMul) return builder_.Number(value_type_, 1);
  const bool is_min = reduction_.combine == Op::kMin;
  if (!IsFloat(value_type_)) {
    return builder_.Constant(value_type_, is_min ? MaxOf(value_type_) : MinOf(value_type_));
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return builder_.Number(value_type_, is_min ? kInfinity : -kInfinity);
}

Value Accumulator::NoPosition() const {
  return builder_.Constant(position_type_, MaxOf(position_type_));
}

// As in NumPy, a NaN beats every number, and the first of equals wins.
Value Accumulator::IsBetter(const Item& item, const Item& best, bool comes_later) const {
  const auto beats = [&](Value a, Value b) {
    const bool is_min = reduction_.combine == Op::kMin;
    if (!IsFloat(value_type_)) return is_min ? a < b : a > b;
    return ~((is_min ? a >= b : a <= b) | IsNan(b));
  };
  const Value wins = beats(item.value, best.value);
  if (comes_later) return wins;
  return wins | (~beats(best.value, item.value) & (item.position < best.position));
}

}  // namespace sw
