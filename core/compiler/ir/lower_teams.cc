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

// Reduces in two levels: a few work-items of each team each combine a share of its values, and then
// every work-item combines those partial results.
Value Reduce(Value value, TeamReduction reduction, Value id, Scratch scratch) {
  Builder& b = value.builder();
  const int team_bits = std::countr_zero(reduction.team_size);
  // Below the square root of the team's size, because the whole team pays for each partial result.
  const uint32_t partial_count = 1U << ((team_bits - 1) / 2);
  const Value member = id & id.Like(reduction.team_size - 1);
  const Value first_partial = IndexMul(id >> id.Like(team_bits), id.Like(partial_count));

  b.LocalStore(scratch.inputs, id, value);
  b.Barrier();
  b.If(member < id.Like(partial_count), [&] {
    b.LocalStore(scratch.partials, IndexAdd(first_partial, member),
                 CombineElements(reduction.combine, scratch.inputs, id,
                                 reduction.team_size / partial_count, partial_count));
  });
  b.Barrier();
  return CombineElements(reduction.combine, scratch.partials, first_partial, partial_count, 1);
}

// Each run of `width` work-items reduces its values by butterfly shuffles, and all then combine the
// runs' results through local memory. A reduction in a loop (`repeats`) needs a further barrier, or
// it could overwrite results that some work-item has yet to read.
Value ReduceByShuffles(Value value, TeamReduction reduction, Value id, uint32_t width,
                       uint32_t work_items, bool repeats) {
  Builder& b = value.builder();
  // Of two zeros, a minimum or maximum keeps the second, so partners must agree on their order.
  const bool needs_order = IsFloat(value.type()) && reduction.team_size <= width &&
                           (reduction.combine == Op::kMin || reduction.combine == Op::kMax);
  for (uint32_t bit = std::min(width, reduction.team_size) / 2; bit > 0; bit /= 2) {
    const Value other = b.Emit(Op::kShuffleXor, value.type(), value, {}, {}, bit);
    const Value is_first = (id & id.Like(bit)) == id.Like(0);
    value = needs_order ? Apply(reduction.combine, Select(is_first, value, other),
                                Select(is_first, other, value))
                        : Apply(reduction.combine, value, other);
  }
  if (reduction.team_size <= width) return value;
  const int results = b.AddLocalArray(value.type(), work_items / width);
  const uint32_t runs = reduction.team_size / width;
  const Value run = id >> id.Like(std::countr_zero(width));
  if (repeats) b.Barrier();
  b.If((id & id.Like(width - 1)) == id.Like(0), [&] { b.LocalStore(results, run, value); });
  b.Barrier();
  const Value first = reduction.team_size == work_items ? id.Like(0) : run & ~id.Like(runs - 1);
  return CombineElements(reduction.combine, results, first, runs, 1);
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
    const TeamReduction reduction = TeamReduction::Decode(old.imm);
    if (reduction.team_size == 1) return in[0];
    if (shuffle_width > 1 && Bits(old.type) == 32) {
      return ReduceByShuffles(in[0], reduction, LinearLocalId(b, size), shuffle_width, work_items,
                              open_loops > 0);
    }
    if (!scratch.contains(old.type)) {
      scratch[old.type] = {b.AddLocalArray(old.type, work_items),
                           b.AddLocalArray(old.type, work_items / 2)};
    }
    return Reduce(in[0], reduction, LinearLocalId(b, size), scratch[old.type]);
  });
}

}  // namespace sw::ir
