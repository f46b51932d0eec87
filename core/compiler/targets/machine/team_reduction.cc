#include "core/compiler/targets/machine/team_reduction.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/compiler/targets/machine/arithmetic.h"

namespace sw::machine {
namespace {

using ir::Op;

Ssa Identity(Op op, Type type) {
  const DType element = type.element;
  if (IsFloat(element)) {
    if (op == Op::kAdd || op == Op::kMul) return FloatConstant(type, op == Op::kAdd ? -0.0 : 1);
    return FloatConstant(type, op == Op::kMin ? HUGE_VAL : -HUGE_VAL);
  }
  if (op == Op::kAdd || op == Op::kMul) return Constant(type, op == Op::kAdd ? 0 : 1);
  return Constant(type, op == Op::kMin ? MaxOf(element) : MinOf(element));
}

Ssa CombineHalves(Assembly& a, Op op, Ssa vector) {
  for (int half = vector.type.lanes / 2; half > 0; half /= 2) {
    const Ssa low = a.Shuffle(vector, {}, half, std::identity());
    vector = Combine(a, op, low, a.Shuffle(vector, {}, half, [&](int i) { return half + i; }));
  }
  return vector;
}

Ssa FirstOrIdentity(Context& context, Op op, const Ssa& vector, const Ssa& count) {
  if (count.bits && std::cmp_greater_equal(*count.bits, vector.type.lanes)) return vector;
  const Ssa mask = FirstLanes(context.a, context.set, count, vector.type.lanes);
  return context.a.Select(mask, vector, Identity(op, vector.type));
}

// Each lane of a running vector takes the array's elements in turn.
Ssa Fold(Context& context, Op op, Type running, const Ssa& array, const Ssa& count) {
  Assembly& a = context.a;
  const auto piece = [&](const Ssa& first) {
    return a.Load(running, a.Element(array, running.element, first));
  };
  const Ssa total = a.Variable(Identity(op, running));
  const Ssa next = a.Variable(Int64(0));
  a.Loop([&] {
    const Ssa first = a.Load({DType::kInt64}, next);
    const Ssa end = a.Binary("add", first, Int64(running.lanes));
    a.BreakUnless(a.Compare("icmp slt", end, count));
    const Ssa values = piece(first);
    a.Store(Combine(a, op, a.Load(running, total), values), total);
    a.Store(end, next);
  });
  const Ssa first = a.Load({DType::kInt64}, next);
  const Ssa left = a.Binary("sub", count, first);
  const Ssa last = FirstOrIdentity(context, op, piece(first), left);
  return CombineHalves(a, op, Combine(a, op, a.Load(running, total), last));
}

}  // namespace

Ssa WriteTeamReduction(Context& context, ir::Id id, const Linear& count) {
  Assembly& a = context.a;
  const DType type = context[id].type;
  const Op op = ir::TeamReduction::Decode(context[id].imm).combine;
  const Home& home = context.HomeOf(context.ReducedHome(id), /*has_lanes=*/true);
  const Ssa lanes = ToSsa(a, count);
  // A single strip is at most two running vectors, so halving it adds in the same order.
  if (home.variable.exists()) {
    const Ssa vector = a.Load({type, context.single_strip}, home.variable);
    return CombineHalves(a, op,
                         vector.is_vector() ? FirstOrIdentity(context, op, vector, lanes) : vector);
  }
  const Ssa array = context.InFrame(home.frame_offset);
  const int running = std::min<int>(host::kRunningBytes / ItemSize(type), kMostLanes);
  const auto fold = [&] { return Fold(context, op, {type, running}, array, lanes); };
  const int fewest_in_pairs = host::kRunningVectorsInPairs * running;
  const bool rounds = IsFloat(type) && (op == Op::kAdd || op == Op::kMul);
  if (!rounds || context.group_size() < fewest_in_pairs) return fold();
  return a.Choose(a.Compare("icmp slt", lanes, Int64(fewest_in_pairs)), fold, [&] {
    const LoopOperand in{array, ItemSize(type)};
    context.Call(host::FindReduction(op, type), context.Scratch(0), {&in, 1}, lanes);
    return a.Load({type}, context.Scratch(0));
  });
}

}  // namespace sw::machine
