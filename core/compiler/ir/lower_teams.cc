#include "core/compiler/ir/lower_teams.h"

#include <algorithm>
#include <bit>
#include <map>

#include "core/compiler/ir/builder.h"

namespace sw::ir {
namespace {

// All reductions of a type share these two arrays. `inputs` is read only between a reduction's two
// barriers and written only outside them, and `partials` the other way round, so one reduction can
// follow another with no third barrier.
struct Scratch {
  int inputs;
  int partials;
};

// The work-item's place in its workgroup, with the first axis fastest.
Value LinearLocalId(Builder& b, const std::array<uint32_t, 3>& workgroup_size) {
  Value id = b.Number(DType::kInt32, 0);
  for (int axis = 2; axis >= 0; --axis) {
    if (workgroup_size[axis] == 1) continue;
    id = IndexAdd(IndexMul(id, id.Like(workgroup_size[axis])), b.LocalId(DType::kInt32, axis));
  }
  return id;
}

// A power of two that is the same in all work-items. If it has a range, its logarithm `bits` is
// known only when the kernel runs.
struct Count {
  Value bits;
  uint32_t least;
  uint32_t most;

  // The quotient must be at least 1 where it is used.
  Count DividedBy(uint32_t divisor) const {
    return {bits - bits.Like(std::countr_zero(divisor)), std::max(least / divisor, 1U),
            most / divisor};
  }

  // Applies `step` to the value for each n from `least` on that is less than the count, doubling n.
  Value Fold(Value value, const std::function<Value(Value, uint32_t n)>& step) const {
    if (least >= most) return value;
    Builder& b = value.builder();
    const Value total = b.Variable(value);
    for (uint32_t n = least; n < most; n *= 2) {
      b.If(bits > bits.Like(std::countr_zero(n)), [&] { b.Set(total, step(b.Get(total), n)); });
    }
    return b.Get(total);
  }
};

// Combines `count` elements, `stride` apart, pairwise, which keeps sums accurate.
Value CombineElements(Op combine, int array, Value first, uint32_t count, uint32_t stride) {
  std::vector<Value> values;
  values.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    values.push_back(first.builder().LocalLoad(array, IndexAdd(first, first.Like(i * stride))));
  }
  for (size_t half = count / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) values[i] = Apply(combine, values[i], values[i + half]);
  }
  return values[0];
}

Value CombineElements(Op combine, int array, Value first, Count count, uint32_t stride) {
  const Value least = CombineElements(combine, array, first, count.least, stride);
  return count.Fold(least, [&](Value total, uint32_t n) {
    const Value next = IndexAdd(first, first.Like(n * stride));
    return Apply(combine, total, CombineElements(combine, array, next, n, stride));
  });
}

// Reduces in two levels: a few work-items of each team each combine a share of its values, and then
// every work-item combines those partial results.
Value Reduce(Value value, Op combine, Count team, Value id, Scratch scratch) {
  Builder& b = value.builder();
  // Below the square root of the team's size, because the whole team pays for each partial result.
  const uint32_t partial_count = 1U << ((std::countr_zero(team.most) - 1) / 2);
  const Value member = id & ((id.Like(1) << team.bits) - id.Like(1));
  const Value first_partial = IndexMul(id >> team.bits, id.Like(partial_count));

  b.LocalStore(scratch.inputs, id, value);
  b.Barrier();
  b.If(member < id.Like(partial_count), [&] {
    const Count share = team.DividedBy(partial_count);
    b.LocalStore(scratch.partials, IndexAdd(first_partial, member),
                 CombineElements(combine, scratch.inputs, id, share, partial_count));
  });
  b.Barrier();
  return CombineElements(combine, scratch.partials, first_partial, partial_count, 1);
}

// Reduces each run of `width` work-items, or each smaller team, by butterfly shuffles.
Value ReduceRun(Value value, Op combine, Count team, Value id, uint32_t width) {
  // Of two zeros, a minimum or maximum keeps the second, so partners must agree on their order.
  const bool needs_order =
      IsFloat(value.type()) && team.least <= width && (combine == Op::kMin || combine == Op::kMax);
  const auto with_partner = [&](Value own, uint32_t bit) {
    const Value other = own.builder().Emit(Op::kShuffleXor, own.type(), own, {}, {}, bit);
    if (!needs_order) return Apply(combine, own, other);
    const Value is_first = (id & id.Like(bit)) == id.Like(0);
    return Apply(combine, Select(is_first, own, other), Select(is_first, other, own));
  };
  for (uint32_t bit = std::min(width, team.least) / 2; bit > 0; bit /= 2) {
    value = with_partner(value, bit);
  }
  return Count{team.bits, team.least, std::min(width, team.most)}.Fold(value, with_partner);
}

// All work-items combine the results of their team's runs, through local memory. A reduction in a
// loop (`repeats`) needs a further barrier, or it could overwrite results that some work-item has
// yet to read.
Value ReduceByShuffles(Value value, Op combine, Count team, Value id, uint32_t width,
                       uint32_t work_items, bool repeats) {
  Builder& b = value.builder();
  value = ReduceRun(value, combine, team, id, width);
  if (team.most <= width) return value;
  const auto combine_runs = [&] {
    const int results = b.AddLocalArray(value.type(), work_items / width);
    const Count runs = team.DividedBy(width);
    const Value run = id >> id.Like(std::countr_zero(width));
    if (repeats) b.Barrier();
    b.If((id & id.Like(width - 1)) == id.Like(0), [&] { b.LocalStore(results, run, value); });
    b.Barrier();
    const Value first = team.least == work_items ? id.Like(0) : (id >> team.bits) << runs.bits;
    return CombineElements(combine, results, first, runs, 1);
  };
  if (team.least > width) return combine_runs();
  const Value total = b.Variable(value);
  b.If(team.bits > id.Like(std::countr_zero(width)), [&] { b.Set(total, combine_runs()); });
  return b.Get(total);
}

}  // namespace

Kernel LowerTeams(const Kernel& kernel, uint32_t shuffle_width) {
  const std::array<uint32_t, 3>& size = kernel.workgroup_size;
  const uint32_t work_items = size[0] * size[1] * size[2];
  std::map<DType, Scratch> scratch;
  int open_loops = 0;
  return Rewrite(kernel, [&](Builder& b, const Instruction& old, const std::array<Value, 3>& in) {
    if (old.op == Op::kLoop) ++open_loops;
    if (old.op == Op::kEndLoop) --open_loops;
    if (old.op != Op::kTeamReduce) return Value();
    const auto [combine, most] = TeamReduction::Decode(old.imm);
    if (most == 1) return in[0];
    const Value id = LinearLocalId(b, size);
    const Count team = in[1].exists() ? Count{in[1], kLeastVariableTeam, most}
                                      : Count{id.Like(std::countr_zero(most)), most, most};
    if (shuffle_width > 1 && Bits(old.type) == 32) {
      return ReduceByShuffles(in[0], combine, team, id, shuffle_width, work_items, open_loops > 0);
    }
    if (!scratch.contains(old.type)) {
      scratch[old.type] = {b.AddLocalArray(old.type, work_items),
                           b.AddLocalArray(old.type, work_items / 2)};
    }
    return Reduce(in[0], combine, team, id, scratch[old.type]);
  });
}

}  // namespace sw::ir
