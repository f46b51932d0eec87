#include <algorithm>
#include <utility>

#include "core/compiler/ir/builder.h"
#include "core/compiler/ir/lower_teams.h"
#include "core/compiler/targets/host/draft.h"
#include "core/compiler/targets/host/variables.h"

namespace sw::host {
namespace {

using ir::Op;

ir::Kernel WithOneAxis(const ir::Kernel& kernel) {
  const std::array<uint32_t, 3> size = kernel.workgroup_size;
  const std::array<uint32_t, 3> strides = {1, size[0], size[0] * size[1]};
  ir::Kernel flat = ir::Rewrite(kernel, [&](ir::Builder& b, const ir::Instruction& old, auto&) {
    if (old.op != Op::kLocalId) return ir::Value();
    const ir::Value id = b.LocalId(old.type);
    return id / id.Like(strides[old.imm]) % id.Like(size[old.imm]);
  });
  flat.workgroup_size = {strides[2] * size[2], 1, 1};
  return flat;
}

bool HasSmallTeams(const ir::Kernel& kernel) {
  return std::ranges::any_of(kernel.instructions, [&](const ir::Instruction& instruction) {
    return instruction.op == Op::kTeamReduce &&
           (instruction.operands[1] != ir::kNoId ||
            ir::TeamReduction::Decode(instruction.imm).team_size != kernel.workgroup_size[0]);
  });
}

}  // namespace

ir::Kernel Flatten(ir::Kernel kernel) {
  if (kernel.workgroup_size[1] * kernel.workgroup_size[2] != 1) kernel = WithOneAxis(kernel);
  if (HasSmallTeams(kernel)) kernel = ir::LowerTeams(kernel);
  return SimplifyVariables(std::move(kernel));
}

Program MakeProgram(const ir::Kernel& kernel) {
  Draft draft = Lower(kernel);
  Optimize(draft, kernel);
  return Link(draft, kernel);
}

}  // namespace sw::host
