// Writes what a workgroup does as a whole: its uniform statements, the control flow that all of its
// work-items take together, and the regions in between. See module.h.

#include <algorithm>
#include <set>

#include "core/compiler/ir/hints.h"
#include "core/compiler/ir/lower_halves.h"
#include "core/compiler/math/expand.h"
#include "core/compiler/targets/machine/region.h"
#include "core/compiler/targets/machine/strip.h"
#include "core/compiler/targets/machine/team_reduction.h"

namespace sw::machine {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Op;

// Beyond this, elementary functions stay calls.
constexpr size_t kMostWithInlinedFunctions = 3072;

bool Reads(const Instruction& instruction) {
  return instruction.op == Op::kLoad || instruction.op == Op::kLocalLoad;
}

bool Writes(const Instruction& instruction) {
  const Op op = instruction.op;
  return op == Op::kStore || op == Op::kLocalStore || op == Op::kAtomic;
}

bool Synchronises(const Instruction& instruction) {
  return instruction.op == Op::kBarrier || instruction.op == Op::kTeamReduce;
}

bool IsLockstep(const Instruction& instruction) {
  return instruction.op == Op::kLoop && instruction.imm == ir::kLockstep;
}

bool UsesVariable(const Instruction& instruction) {
  return instruction.op == Op::kGet || instruction.op == Op::kSet;
}

class WorkgroupWriter {
 public:
  explicit WorkgroupWriter(Context& context)
      : context_(context), a_(context.a), prefetcher_(context) {}

  // False if the kernel synchronises where its work-items may have diverged.
  bool Write() {
    const auto end = static_cast<Id>(context_.facts.size());
    for (Id id = 0; id < end; ++id) {
      const auto& [op, type, operands, imm] = context_[id];
      if (op == Op::kConstant) context_.group_values[id] = Constant({type}, imm);
      if (op == Op::kParam) context_.group_values[id] = context_.Param(type, imm);
    }
    const Ssa next = a_.Variable(FirstGroup());
    a_.Loop([&] {
      const Ssa group = a_.Load({DType::kInt64}, next);
      a_.BreakUnless(a_.Compare("icmp slt", group, EndOfGroups()));
      DefineGroupIds(group);
      WriteBlock(-1, end, {.constant = context_.group_size()});
      context_.Poll(WorkOf(0, end));
      a_.Store(a_.Binary("add", group, Int64(1)), next);
    });
    return is_sound_;
  }

 private:
  // The statements of a region that has yet to be written. Uniform statements move ahead of them
  // where no work-item could tell.
  struct Pending {
    std::vector<Id> statements;
    std::set<Id> variables;  // that they declare or use
    bool reads = false;
    bool writes = false;
  };

  void DefineGroupIds(const Ssa& group) {
    for (Id id = 0; id < std::ssize(context_.facts); ++id) {
      const auto& [op, type, operands, axis] = context_[id];
      if (op != Op::kGroupId) continue;
      context_.group_values[id] =
          Form::Affine(type, {axis == 0 ? group : context_.OuterGroupId(axis)});
    }
  }

  std::span<const Instruction> CodeOf(Id statement) const {
    return std::span(context_.kernel.instructions)
        .subspan(statement, context_.facts[statement].last + 1 - statement);
  }

  int64_t WorkOf(Id first, Id end) const {
    return int64_t{end - first} * (1 + (context_.group_size() / host::kGroupLanes));
  }

  void WriteBlock(Id before, Id after, const Linear& count) {
    for (Id id = before + 1; id < after; id = context_.facts[id].last + 1)
      WriteStatement(id, count);
    Flush(after - 1, count);
    prefetcher_.EndBlock();
  }

  void WriteStatement(Id id, const Linear& count) {
    const Op op = context_[id].op;
    if (op == Op::kConstant || op == Op::kParam || op == Op::kGroupId) return;
    if (op == Op::kBarrier) return Flush(id, count);
    if (op == Op::kTeamReduce) {
      Defer(id);
      Flush(id, count);
      context_.group_values[id] = WriteTeamReduction(context_, id, count);
    } else if (op == Op::kIf && IsTakenTogether(id)) {
      Flush(id - 1, count);
      WriteIf(id, count);
    } else if (op == Op::kLoop && IsTakenTogether(id)) {
      Flush(id - 1, count);
      WriteLoop(id, count);
    } else if (!TryAhead(id)) {
      is_sound_ = is_sound_ && std::ranges::none_of(CodeOf(id), Synchronises);
      if (is_sound_) Defer(id);
    }
  }

  const Form& ConditionOf(Id id) const { return context_.group_values[context_[id].operands[0]]; }

  // Whether an If or a loop goes around regions, rather than into one.
  bool IsTakenTogether(Id id) {
    const Fact& fact = context_.facts[id];
    if (fact.varies && context_[id].op == Op::kLoop) return LeavesInOrder(id);
    if (fact.varies) return fact.middle == fact.last && ConditionOf(id).kind == Form::Kind::kPrefix;
    return std::ranges::any_of(CodeOf(id), Synchronises) ||
           std::ranges::any_of(CodeOf(id), IsLockstep);
  }

  // A condition that holds for a prefix of the lanes needs no mask, but only shortens the regions.
  void WriteIf(Id id, const Linear& count) {
    const Fact& fact = context_.facts[id];
    if (fact.varies) {
      const Linear fewer = Least(a_, count, ConditionOf(id).base);
      if (fewer.known().value_or(1) <= 0) return;
      return a_.If(
          a_.Compare("icmp sgt", ToSsa(a_, fewer), Int64(0)),
          [&] { WriteBlock(id, fact.last, fewer); }, {}, Assembly::Odds::kLikely);
    }
    a_.If(
        ConditionOf(id).plain, [&] { WriteBlock(id, fact.middle, count); },
        [&] { WriteBlock(fact.middle, fact.last, count); });
  }

  // Whether the work-items leave a loop from the last to the first, as in a loop over a grid.
  bool LeavesInOrder(Id loop) {
    const Id test = context_.facts[loop].middle;
    const auto header = std::span(context_.group_values).subspan(loop, test - loop);
    bool is_prefix = true;
    a_.Rehearse([&] {
      for (Id id = loop + 1; is_prefix && id < test; id = context_.facts[id].last + 1)
        is_prefix = TryAhead(id);
    });
    is_prefix = is_prefix && ConditionOf(test).kind == Form::Kind::kPrefix;
    for (size_t i = 0; i < header.size(); ++i) {
      if (context_[loop + static_cast<Id>(i)].op != Op::kGroupId) header[i] = {};
    }
    return is_prefix;
  }

  void WriteLoop(Id id, const Linear& outer_count) {
    const Fact& fact = context_.facts[id];
    const Ssa remaining = a_.Variable(ToSsa(a_, outer_count));
    a_.Loop([&] {
      Linear count = fact.varies ? Linear{a_.Load({DType::kInt64}, remaining)} : outer_count;
      WriteBlock(id, fact.middle, count);
      if (fact.varies) {
        count = Least(a_, count, ConditionOf(fact.middle).base);
        a_.Store(ToSsa(a_, count), remaining);
      }
      a_.BreakUnless(fact.varies ? a_.Compare("icmp sgt", ToSsa(a_, count), Int64(0))
                                 : ConditionOf(fact.middle).plain);
      WriteBlock(fact.middle, fact.last, count);
      context_.Poll(WorkOf(id, fact.last));
    });
  }

  // Writes a statement ahead of the pending region, if it is uniform or has a symbolic form.
  bool TryAhead(Id id) {
    if (!IsIndependentOfPending(id)) return false;
    if (context_.facts[id].varies && IsPure(context_[id].op)) return TrySymbolically(id);
    for (Id inner = id; inner <= context_.facts[id].last; ++inner) {
      const Instruction& instruction = context_[inner];
      const bool sets_lanes =
          UsesVariable(instruction) && context_.facts[instruction.operands[0]].varies;
      if (context_.facts[inner].varies || sets_lanes) return false;
    }
    Strip(context_).Run(id);
    return true;
  }

  bool IsIndependentOfPending(Id statement) const {
    const auto is_ready = [&](Id operand) {
      if (operand == ir::kNoId || operand >= statement) return true;
      return context_[operand].op == Op::kVariable ? !pending_.variables.contains(operand)
                                                   : context_.group_values[operand].exists();
    };
    return std::ranges::all_of(CodeOf(statement), [&](const Instruction& instruction) {
      const bool conflicts = (Writes(instruction) && (pending_.reads || pending_.writes)) ||
                             (Reads(instruction) && pending_.writes);
      return !conflicts && std::ranges::all_of(instruction.operands, is_ready);
    });
  }

  bool TrySymbolically(Id id) {
    const Instruction& instruction = context_[id];
    const auto operand = [&](int i) {
      const Id source = instruction.operands[i];
      return source == ir::kNoId ? Form() : context_.group_values[source];
    };
    Form& form = context_.group_values[id];
    form = instruction.op == Op::kLocalId
               ? Form::Affine(instruction.type, {}, {.constant = instruction.imm == 0 ? 1 : 0})
               : ComputeSymbolically(a_, instruction, {operand(0), operand(1), operand(2)});
    return form.exists();
  }

  void Defer(Id id) {
    pending_.statements.push_back(id);
    if (context_[id].op == Op::kVariable) pending_.variables.insert(id);
    for (const Instruction& instruction : CodeOf(id)) {
      if (UsesVariable(instruction)) pending_.variables.insert(instruction.operands[0]);
      pending_.reads = pending_.reads || Reads(instruction);
      pending_.writes = pending_.writes || Writes(instruction);
    }
  }

  // Writes the pending region, which ends with instruction `end`.
  void Flush(Id end, const Linear& count) {
    const Pending pending = std::exchange(pending_, {});
    if (is_sound_) WriteRegion(context_, prefetcher_, pending.statements, end, count);
  }

  Context& context_;
  Assembly& a_;
  Prefetcher prefetcher_;
  Pending pending_;
  bool is_sound_ = true;
};

}  // namespace

std::optional<Module> WriteModule(const ir::Kernel& kernel, const InstructionSet& set) {
  if (kernel.instructions.size() > kMostInstructions) return std::nullopt;
  const ir::Kernel plain = ir::LowerHalves(kernel, ir::OwnFloat16::kEverything);
  ir::Kernel lowered = math::ExpandForHost(plain, /*inlines_functions=*/true);
  if (lowered.instructions.size() > kMostWithInlinedFunctions) {
    lowered = math::ExpandForHost(plain, /*inlines_functions=*/false);
  }
  if (lowered.instructions.size() > kMostInstructions) return std::nullopt;
  for (std::vector<Id> racy_loads; true;) {
    Context context(lowered, set, racy_loads);
    context.single_strip = SingleStripWidth(lowered, set);
    context.has_scalar_code = context.single_strip == 1;
    if (!WorkgroupWriter(context).Write()) return std::nullopt;
    if (context.racy_loads == racy_loads) return std::move(context).Finish();
    racy_loads = context.racy_loads;
  }
}

}  // namespace sw::machine
