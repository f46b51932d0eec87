#include "core/kernel/prune.h"

namespace sw::kernel {
namespace {

using ir::Id;
using ir::Op;

// For each instruction, the others that must stay if it does.
std::vector<std::vector<Id>> FindNeeds(const std::vector<ir::Instruction>& instructions) {
  std::vector<std::vector<Id>> needs(instructions.size());
  std::vector<Id> open;  // ifs, elses and loops
  for (Id id = 0; id < static_cast<Id>(instructions.size()); ++id) {
    const ir::Instruction& instruction = instructions[id];
    const Op op = instruction.op;
    for (const Id operand : instruction.operands) {
      if (operand != ir::kNoId) needs[id].push_back(operand);
    }
    if (op == Op::kSet) needs[instruction.operands[0]].push_back(id);
    if (op == Op::kEndIf && instructions[open.back()].op == Op::kElse) open.pop_back();
    if (op == Op::kEndIf || op == Op::kEndLoop || op == Op::kBreakUnless)
      needs[open.back()].push_back(id);
    if (!open.empty()) needs[id].push_back(open.back());
    if (op == Op::kEndIf || op == Op::kEndLoop) open.pop_back();
    if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) open.push_back(id);
  }
  return needs;
}

std::vector<bool> FindNeeded(const std::vector<ir::Instruction>& instructions) {
  const std::vector<std::vector<Id>> needs = FindNeeds(instructions);
  std::vector<Id> pending;
  for (Id id = 0; id < static_cast<Id>(instructions.size()); ++id) {
    const Op op = instructions[id].op;
    if (op == Op::kStore || op == Op::kLocalStore || op == Op::kAtomic || op == Op::kBarrier) {
      pending.push_back(id);
    }
  }
  std::vector<bool> needed(instructions.size());
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (needed[id]) continue;
    needed[id] = true;
    pending.insert(pending.end(), needs[id].begin(), needs[id].end());
  }
  return needed;
}

}  // namespace

void Prune(ir::Kernel& kernel) {
  const std::vector<bool> needed = FindNeeded(kernel.instructions);
  std::vector<Id> new_ids(needed.size(), ir::kNoId);
  std::vector<ir::Instruction> kept;
  for (size_t id = 0; id < needed.size(); ++id) {
    if (!needed[id]) continue;
    new_ids[id] = static_cast<Id>(kept.size());
    for (Id& operand : kept.emplace_back(kernel.instructions[id]).operands) {
      if (operand != ir::kNoId) operand = new_ids[operand];
    }
  }
  kernel.instructions = std::move(kept);
}

}  // namespace sw::kernel
