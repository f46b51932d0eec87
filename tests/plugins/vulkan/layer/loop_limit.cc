// Gives a module the limit on loops that older versions of lavapipe add when they compile it.

#include <set>
#include <spirv/unified1/spirv.hpp>
#include <utility>

#include "tests/plugins/vulkan/layer/layer.h"

namespace sw::test_layer {

// The module is one of ours: it has one function, and a loop ends by a branch's false target.
std::vector<uint32_t> LimitLoops(std::span<const uint32_t> module) {
  constexpr size_t kHeaderWords = 5;
  std::vector<uint32_t> out(module.begin(), module.begin() + kHeaderWords);
  const auto add = [&](spv::Op op, std::initializer_list<uint32_t> operands) {
    out.push_back(static_cast<uint32_t>((operands.size() + 1) << spv::WordCountShift) | op);
    out.insert(out.end(), operands);
  };
  uint32_t bound = module[3];
  const uint32_t pointer = bound++, one = bound++, limit = bound++, counter = bound++;  // NOLINT
  uint32_t word = 0;
  uint32_t boolean = 0;
  bool has_counter = false;
  std::set<uint32_t> loop_ends;
  for (size_t at = kHeaderWords; at < module.size(); at += module[at] >> spv::WordCountShift) {
    std::vector<uint32_t> next(&module[at], &module[at] + (module[at] >> spv::WordCountShift));
    const uint32_t op = next[0] & spv::OpCodeMask;
    if (op == spv::OpTypeBool) boolean = next[1];
    if (op == spv::OpTypeInt && next[2] == 32) word = next[1];
    if (op == spv::OpLoopMerge) loop_ends.insert(next[1]);
    if (op == spv::OpFunction) {
      add(spv::OpTypePointer, {pointer, spv::StorageClassFunction, word});
      add(spv::OpConstant, {word, one, 1});
      add(spv::OpConstant, {word, limit, 65535});
    }
    if (op == spv::OpBranchConditional && loop_ends.contains(next[3])) {
      const uint32_t before = bound++, after = bound++, is_allowed = bound++;  // NOLINT
      add(spv::OpLoad, {word, before, counter});
      add(spv::OpIAdd, {word, after, before, one});
      add(spv::OpStore, {counter, after});
      add(spv::OpULessThan, {boolean, is_allowed, before, limit});
      add(spv::OpLogicalAnd, {boolean, bound, next[1], is_allowed});
      next[1] = bound++;
    }
    out.insert(out.end(), next.begin(), next.end());
    if (op == spv::OpLabel && !std::exchange(has_counter, true)) {
      add(spv::OpVariable, {pointer, counter, spv::StorageClassFunction, one});
    }
  }
  out[3] = bound;
  return loop_ends.empty() ? std::vector(module.begin(), module.end()) : out;
}

}  // namespace sw::test_layer
