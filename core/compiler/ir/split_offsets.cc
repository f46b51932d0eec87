#include "core/compiler/ir/split_offsets.h"

#include <cstdlib>

#include "core/compiler/ir/builder.h"

namespace sw::ir {
namespace {

// The largest constant that is moved. An index that is used is at least this far from the limits of
// its type, so it also fits without the constant.
constexpr int64_t kLargest = int64_t{1} << 20;
constexpr int kDeepest = 6;

struct Sum {
  Value rest;  // nothing for a constant
  int64_t constant = 0;
};

Sum Split(Value value, int depth) {
  Builder& b = value.builder();
  const Instruction instruction = b.instruction(value);
  if (instruction.op == Op::kConstant) return {{}, static_cast<int32_t>(instruction.imm)};
  if (instruction.op != Op::kAdd || instruction.imm != kNoWrap || depth == kDeepest) return {value};
  const Sum x = Split({&b, instruction.operands[0], value.type()}, depth + 1);
  const Sum y = Split({&b, instruction.operands[1], value.type()}, depth + 1);
  if (x.constant == 0 && y.constant == 0) return {value};
  const bool has_both = x.rest.exists() && y.rest.exists();
  const Value only = x.rest.exists() ? x.rest : y.rest;
  return {has_both ? x.rest + y.rest : only, x.constant + y.constant};
}

}  // namespace

Kernel SplitOffsets(const Kernel& kernel) {
  return Rewrite(kernel, [](Builder& b, const Instruction& old, const std::array<Value, 3>& in) {
    if ((old.op != Op::kLoad && old.op != Op::kStore) || in[0].type() != DType::kInt32)
      return Value();
    const auto [rest, constant] = Split(in[0], 0);
    if (!rest.exists() || constant == 0 || std::abs(constant) > kLargest) return Value();
    const Value index = IndexAdd(Convert(rest, DType::kInt64), b.Constant(DType::kInt64, constant));
    return b.Emit(old.op, old.type, index, in[1], in[2], old.imm);
  });
}

}  // namespace sw::ir
