#include "core/compiler/targets/host/uniformity.h"

#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/base/hash_tables.h"

namespace sw::host {
namespace {

using ir::Id;
using ir::Op;
using Variables = HashSet<Id>;

// One backward sweep of liveness analysis for FindAwaited. The set of each EndLoop holds what is
// live at the loop's head. Returns whether any of those sets grew.
bool PropagateLiveness(const std::vector<ir::Instruction>& instructions,
                       std::vector<Variables>& sets) {
  struct Block {
    Id end;
    Variables elsewhere;  // live where the other work-items wait
  };
  std::vector<Block> open;
  Variables live;
  bool grew = false;
  for (auto id = static_cast<Id>(instructions.size()); id-- > 0;) {
    const Op op = instructions[id].op;
    if (op == Op::kGet) live.insert(instructions[id].operands[0]);
    if (op == Op::kSet) live.erase(instructions[id].operands[0]);
    if (op == Op::kVariable) live.erase(id);
    if (op == Op::kEndIf || op == Op::kEndLoop) open.push_back({id, live});
    if (op == Op::kEndLoop) live = sets[id];
    if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) sets[id] = open.back().elsewhere;
    if (op == Op::kElse) std::swap(live, open.back().elsewhere);
    if (op == Op::kIf || op == Op::kBreakUnless) {
      live.insert(open.back().elsewhere.begin(), open.back().elsewhere.end());
    }
    if (op == Op::kLoop && live.size() > sets[open.back().end].size()) {
      sets[open.back().end] = live;
      grew = true;
    }
    if (op == Op::kIf || op == Op::kLoop) open.pop_back();
  }
  return grew;
}

// For each If, Else and loop, the variables that the work-items outside its block have yet to read.
std::vector<Variables> FindAwaited(const std::vector<ir::Instruction>& instructions) {
  std::vector<Variables> sets(instructions.size());
  while (PropagateLiveness(instructions, sets)) {
  }
  return sets;
}

// For each instruction, those that vary if it does.
using Dependants = std::vector<absl::InlinedVector<Id, 4>>;

Dependants FindDependants(const std::vector<ir::Instruction>& instructions) {
  const std::vector<Variables> awaited = FindAwaited(instructions);
  Dependants dependants(instructions.size());
  std::vector<Id> open;
  for (Id id = 0; id < static_cast<Id>(instructions.size()); ++id) {
    const auto& [op, type, operands, imm] = instructions[id];
    if (op == Op::kIf || op == Op::kLoop) open.push_back(id);
    if (op == Op::kElse) dependants[std::exchange(open.back(), id)].push_back(id);
    if (op == Op::kBreakUnless) dependants[id].push_back(open.back());
    if (op == Op::kEndIf || op == Op::kEndLoop) open.pop_back();
    if (op == Op::kSet) {
      const Id variable = operands[0];
      dependants[operands[1]].push_back(variable);
      dependants[id].push_back(variable);
      for (const Id block : open) {
        if (awaited[block].contains(variable)) dependants[block].push_back(id);
      }
    } else if (op != Op::kTeamReduce) {
      for (const Id operand : operands) {
        if (operand != ir::kNoId) dependants[operand].push_back(id);
      }
    }
  }
  return dependants;
}

bool AlwaysVaries(const ir::Kernel& kernel, const ir::Instruction& instruction) {
  if (instruction.op == Op::kLocalLoad) return kernel.local_arrays[instruction.imm].is_private;
  return instruction.op == Op::kLocalId || instruction.op == Op::kAtomic;
}

}  // namespace

std::vector<bool> FindVarying(const ir::Kernel& kernel, std::vector<Id> forced) {
  const Dependants dependants = FindDependants(kernel.instructions);
  std::vector<bool> varying(dependants.size());
  std::vector<Id> pending = std::move(forced);
  for (Id id = 0; id < static_cast<Id>(varying.size()); ++id) {
    if (AlwaysVaries(kernel, kernel.instructions[id])) pending.push_back(id);
  }
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (varying[id]) continue;
    varying[id] = true;
    pending.insert(pending.end(), dependants[id].begin(), dependants[id].end());
  }
  return varying;
}

}  // namespace sw::host
