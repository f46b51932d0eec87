#include "core/compiler/targets/target.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/compiler/ir/builder.h"
#include "core/compiler/ir/lower_teams.h"
#include "core/compiler/targets/host/draft.h"

namespace sw {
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

TargetCode CompileForHost(const ir::Kernel& kernel, const TargetFeatures& features) {
  if (kernel.workgroup_size[1] * kernel.workgroup_size[2] != 1) {
    return CompileForHost(WithOneAxis(kernel), features);
  }
  if (HasSmallTeams(kernel)) return CompileForHost(ir::LowerTeams(kernel), features);
  host::Draft draft = host::Lower(kernel);
  host::Optimize(draft, kernel);
  auto program = std::make_shared<host::Program>(host::Link(draft, kernel));
  const sw_host_function function = {host::RunProgram, program.get()};
  return {std::string(reinterpret_cast<const char*>(&function), sizeof function),
          std::move(program)};
}

}  // namespace sw
