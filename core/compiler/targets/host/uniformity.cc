#include "core/compiler/targets/host/uniformity.h"

#include "absl/container/inlined_vector.h"

namespace sw::host {
namespace {

using ir::Id;
using ir::Op;

// For each instruction, those that vary if it does.
using Dependants = std::vector<absl::InlinedVector<Id, 4>>;

Dependants FindDependants(const std::vector<ir::Instruction>& instructions) {
  Dependants dependants(instructions.size());
  std::vector<Id> open_ifs;
  for (Id id = 0; id < static_cast<Id>(instructions.size()); ++id) {
    const auto& [op, type, operands, imm] = instructions[id];
    if (op == Op::kIf) open_ifs.push_back(id);
    if (op == Op::kEndIf) open_ifs.pop_back();
    if (op == Op::kSet) {
      const Id variable = operands[0];
      dependants[operands[1]].push_back(variable);
      // Lanes that skip an If keep the old value of a variable from outside it.
      for (const Id branch : open_ifs) {
        if (branch > variable) dependants[branch].push_back(variable);
      }
    } else if (op != Op::kTeamReduce) {
      for (const Id operand : operands) {
        if (operand != ir::kNoId) dependants[operand].push_back(id);
      }
    }
  }
  return dependants;
}

}  // namespace

std::vector<bool> FindVarying(const ir::Kernel& kernel) {
  const Dependants dependants = FindDependants(kernel.instructions);
  std::vector<bool> varying(dependants.size());
  std::vector<Id> pending;
  for (Id id = 0; id < static_cast<Id>(varying.size()); ++id) {
    if (kernel.instructions[id].op == Op::kLocalId) pending.push_back(id);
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
