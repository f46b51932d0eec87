#include "core/language/analysis/prune.h"

#include <cstring>
#include <map>

namespace sw::language {
namespace {

using ir::Id;
using ir::Op;

// For each instruction, those that are live if it is: its data and control dependences.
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

void PruneInstructions(ir::Kernel& kernel) {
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

// Repacks the constants that are still used, since too many would have to be passed through memory.
// The field at offset 0 stays where it is.
void PruneConstants(Dispatch& dispatch) {
  const std::vector<uint64_t> old = dispatch.constants;
  std::ranges::fill(dispatch.constants, 0);
  std::map<uint64_t, uint32_t> new_offsets;
  uint32_t end = ItemSize(dispatch.index_type);
  for (ir::Instruction& instruction : dispatch.ir.instructions) {
    if (instruction.op != Op::kParam || instruction.imm == 0) continue;
    const uint32_t size = ItemSize(instruction.type);
    const auto offset = static_cast<uint32_t>(CeilDivide(end, size) * size);
    std::memcpy(&std::as_writable_bytes(std::span(dispatch.constants))[offset],
                &std::as_bytes(std::span(old))[instruction.imm], size);
    new_offsets[std::exchange(instruction.imm, offset)] = offset;
    end = offset + size;
  }
  dispatch.constants.resize(CeilDivide(end, sizeof(uint64_t)));
  dispatch.ir.constant_bytes = static_cast<uint32_t>(dispatch.constants.size() * sizeof(uint64_t));
  std::erase_if(dispatch.floats,
                [&](const FloatConstant& field) { return !new_offsets.contains(field.offset); });
  for (FloatConstant& field : dispatch.floats) field.offset = new_offsets[field.offset];
}

}  // namespace

void Prune(Dispatch& dispatch) {
  PruneInstructions(dispatch.ir);
  PruneConstants(dispatch);
}

}  // namespace sw::language
