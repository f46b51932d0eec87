#include "core/compiler/targets/host/uses.h"

#include <algorithm>

namespace sw::host {
namespace {

using ir::Id;
using ir::Op;
using Code = std::vector<ir::Instruction>;

// Guesses whether a value is invariant in the loop that begins at `loop`. It assumes that a
// variable declared in the loop goes through the same values if it starts with the same one.
bool SeemsInvariant(const Code& code, Id value, Id loop, int& budget) {
  if (value < loop) return true;
  if (--budget <= 0) return false;
  const Op op = code[value].op;
  const bool follows_operands =
      IsPure(op) || op == Op::kVariable || (op == Op::kGet && code[value].operands[0] > loop);
  return follows_operands && std::ranges::all_of(code[value].operands, [&](Id operand) {
           return SeemsInvariant(code, operand, loop, budget);
         });
}

}  // namespace

std::vector<Use> FindUses(const ir::Kernel& kernel) {
  const Code& code = kernel.instructions;
  std::vector<Use> uses(code.size());
  std::vector<Id> loops;
  for (Id id = 0; id < static_cast<Id>(code.size()); ++id) {
    const auto& [op, type, operands, imm] = code[id];
    for (const Id operand : operands) {
      if (operand != ir::kNoId) uses[operand].is_read = true;
    }
    if (op == Op::kLoop) loops.push_back(id);
    if (op == Op::kEndLoop) loops.pop_back();
    if (op == Op::kLoad && loops.size() >= 2 && kernel.bindings[imm].access == SW_ACCESS_READ) {
      int budget = 64;  // keeps compilation linear
      uses[id].repeats = SeemsInvariant(code, operands[0], loops[loops.size() - 2], budget);
    }
  }
  return uses;
}

}  // namespace sw::host
