#include "core/compiler/targets/gpu.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compiler/ir/hints.h"
#include "core/compiler/ir/keep_subnormals.h"
#include "core/compiler/ir/legalize.h"
#include "core/compiler/ir/lower_atomics.h"
#include "core/compiler/ir/lower_halves.h"
#include "core/compiler/ir/lower_teams.h"
#include "core/compiler/ir/split_offsets.h"
#include "core/compiler/ir/unroll.h"

namespace sw {
namespace {

using ir::Op;

void CheckLocalMemory(const ir::Kernel& kernel, const TargetFeatures& features) {
  int64_t bytes = 0;
  for (const ir::LocalArray& array : kernel.local_arrays) {
    if (!array.is_private) bytes += int64_t{array.length} * ItemSize(array.type);
  }
  if (bytes > features.max_local_memory_bytes) {
    Fail(SW_UNSUPPORTED, "the kernel needs ", bytes, " bytes of local memory, and ",
         features.device_name, " has ", features.max_local_memory_bytes);
  }
}

void CheckAtomics(const ir::Kernel& kernel, const TargetFeatures& features) {
  for (const auto& [op, type, operands, imm] : kernel.instructions) {
    if (op != Op::kAtomic || IsFloat(type) || Bits(type) != 64) continue;
    const bool is_local = ir::Atomic::Decode(imm).is_local;
    if (!(is_local ? features.local_atomics : features.global_atomics).int64) {
      Fail(SW_UNSUPPORTED, features.device_name, " has no 64-bit atomics on ",
           is_local ? "local" : "global", " memory, which this call needs");
    }
  }
}

}  // namespace

ir::Kernel LowerForGpu(const ir::Kernel& kernel, const TargetFeatures& features,
                       math::ExpandOptions options) {
  ir::Kernel lowered = ir::LowerAtomics(ir::LowerTeams(ir::Unroll(kernel), features.shuffle_width),
                                        features.global_atomics, features.local_atomics);
  CheckLocalMemory(lowered, features);
  CheckAtomics(lowered, features);
  lowered = ir::LowerHalves(
      ir::KeepSubnormals(std::move(lowered), features.flushing),
      features.converts_float16 ? ir::OwnFloat16::kNumbers : ir::OwnFloat16::kNothing);
  return ir::Legalize(math::Expand(features.int64 ? ir::SplitOffsets(lowered) : lowered, options));
}

bool BarriersOrder(const ir::Kernel& kernel, size_t binding) {
  const auto is_local_barrier = [](const ir::Instruction& instruction) {
    return instruction.op == Op::kBarrier && instruction.imm == ir::kSharesOnlyLocalMemory;
  };
  if (kernel.fragments.exists() || std::ranges::any_of(kernel.instructions, is_local_barrier)) {
    return false;
  }
  // Reads and writes conflict in either order, and writes alone only across a barrier.
  bool conflicts = kernel.bindings[binding].access == (SW_ACCESS_READ | SW_ACCESS_WRITE);
  int open_loops = 0;
  bool barrier_in_open_loop = false;
  for (const auto& [op, type, operands, imm] : kernel.instructions) {
    if (op == Op::kLoop) ++open_loops;
    if (op == Op::kEndLoop && --open_loops == 0) barrier_in_open_loop = false;
    if (op == Op::kBarrier) barrier_in_open_loop = open_loops != 0;
    if (op == Op::kStore && imm == binding) conflicts = true;
    if (conflicts && (op == Op::kBarrier || barrier_in_open_loop)) return true;
  }
  return false;
}

bool BarriersOrderAnyBinding(const ir::Kernel& kernel) {
  for (size_t binding = 0; binding < kernel.bindings.size(); ++binding) {
    if (BarriersOrder(kernel, binding)) return true;
  }
  return false;
}

}  // namespace sw
