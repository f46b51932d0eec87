#include "core/compiler/targets/host/variables.h"

#include <algorithm>

#include "core/base/hash_tables.h"
#include "core/compiler/ir/builder.h"
#include "core/compiler/targets/host/uniformity.h"

namespace sw::host {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;
using Code = std::vector<ir::Instruction>;

enum class Change : uint8_t { kNone, kShifts, kAny };

bool Shifts(const Code& code, const std::vector<bool>& varying, Id set) {
  const Id variable = code[set].operands[0];
  const ir::Instruction& sum = code[code[set].operands[1]];
  if (!varying[variable] || varying[set] || sum.op != Op::kAdd || sum.imm != ir::kNoWrap)
    return false;
  const ir::Instruction& old = code[sum.operands[0]];
  return old.op == Op::kGet && old.operands[0] == variable && !varying[sum.operands[1]];
}

// How the Sets change each variable.
std::vector<Change> FindChanges(const ir::Kernel& kernel) {
  const Code& code = kernel.instructions;
  const std::vector<bool> varying = FindVarying(kernel);
  std::vector<Change> changes(code.size());
  for (Id id = 0; id < std::ssize(code); ++id) {
    if (code[id].op != Op::kSet) continue;
    Change& change = changes[code[id].operands[0]];
    change = std::max(change, Shifts(code, varying, id) ? Change::kShifts : Change::kAny);
  }
  return changes;
}

}  // namespace

ir::Kernel SimplifyVariables(ir::Kernel kernel) {
  const Code& code = kernel.instructions;
  if (std::ranges::count(code, Op::kVariable, &ir::Instruction::op) == 0) return kernel;
  const std::vector<Change> changes = FindChanges(kernel);
  HashMap<Id, Value> initial_values;
  HashMap<Id, Value> distances;  // that each Get has read
  HashMap<Id, Value> steps;      // that each sum adds
  return Rewrite(kernel, [&](ir::Builder& b, const ir::Instruction& old, const auto& in) {
    const auto id = static_cast<Id>(&old - code.data());
    if (old.op == Op::kAdd && distances.contains(old.operands[0])) steps[id] = in[1];
    if (old.op != Op::kVariable && old.op != Op::kGet && old.op != Op::kSet) return Value();
    const Id variable = old.op == Op::kVariable ? id : old.operands[0];
    if (changes[variable] != Change::kShifts)
      return changes[variable] == Change::kNone ? in[0] : Value();
    if (old.op == Op::kVariable) {
      initial_values[id] = in[0];
      return b.Variable(in[0].Like(0));
    }
    if (old.op == Op::kGet) return IndexAdd(initial_values[variable], distances[id] = b.Get(in[0]));
    const Id sum = old.operands[1];
    const Value moved = IndexAdd(distances[code[sum].operands[0]], steps[sum]);
    return b.Emit(Op::kSet, DType::kNone, in[0], moved);
  });
}

}  // namespace sw::host
