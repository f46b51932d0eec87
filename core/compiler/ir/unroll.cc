#include "core/compiler/ir/unroll.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/compiler/ir/hints.h"

namespace sw::ir {
namespace {

bool IsUnrolledLoop(const Instruction& instruction) {
  return instruction.op == Op::kLoop && instruction.imm == kUnrolled;
}

// The value of a constant that is a bool or an index, and so small that arithmetic cannot overflow.
std::optional<int64_t> SmallConstant(Value value) {
  if (!value.exists() || (value.type() != DType::kBool && !IsSigned(value.type()))) return {};
  const Instruction& instruction = value.builder().instruction(value);
  const int unused = 64 - Bits(value.type());
  const int64_t number = static_cast<int64_t>(instruction.imm << unused) >> unused;
  if (instruction.op != Op::kConstant || !std::in_range<int32_t>(number)) return {};
  return number;
}

std::optional<int64_t> FoldedIntegers(Op op, int64_t a, int64_t b) {
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kMin: return std::min(a, b);
    case Op::kMax: return std::max(a, b);
    case Op::kEqual: return a == b;
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    default: return {};
  }
}

// Nothing unless the instruction's result follows from constants.
Value Folded(Builder& builder, const Instruction& old, const std::array<Value, 3>& in) {
  const std::optional<int64_t> a = SmallConstant(in[0]);
  if (a && old.op == Op::kSelect) return in[*a != 0 ? 1 : 2];
  const std::optional<int64_t> b = SmallConstant(in[1]);
  const std::optional<int64_t> result = a && b ? FoldedIntegers(old.op, *a, *b) : std::nullopt;
  return result ? builder.Constant(old.type, static_cast<uint64_t>(*result)) : Value();
}

class Unroller {
 public:
  explicit Unroller(const Kernel& kernel)
      : instructions_(kernel.instructions),
        builder_(kernel.workgroup_size),
        values_(instructions_.size()) {
    builder_.DeclareLike(kernel);
  }

  Kernel Run() && {
    Copy(0, static_cast<Id>(instructions_.size()));
    return std::move(builder_).Finish();
  }

 private:
  void Copy(Id first, Id end) {
    for (Id id = first; id < end; ++id) {
      if (IsUnrolledLoop(instructions_[id])) {
        id = WriteOut(id);
      } else {
        values_[id] = Copied(instructions_[id]);
      }
    }
  }

  Value Copied(const Instruction& old) {
    if (const auto counter = counters_.find(old.operands[0]); counter != counters_.end()) {
      return counter->second;  // for kGet, and in place of kSet
    }
    std::array<Value, 3> in;
    for (size_t i = 0; i < in.size(); ++i) {
      if (old.operands[i] != kNoId) in[i] = values_[old.operands[i]];
    }
    const Value folded = Folded(builder_, old, in);
    return folded.exists() ? folded : builder_.Emit(old.op, old.type, in[0], in[1], in[2], old.imm);
  }

  // The next instruction with this op that lies directly in a loop.
  Id FindInLoop(Id id, Op op) const {
    for (int depth = 0;;) {
      const Op next = instructions_[++id].op;
      if (depth == 0 && next == op) return id;
      depth += next == Op::kLoop ? 1 : next == Op::kEndLoop ? -1 : 0;
    }
  }

  // Returns the end of the loop.
  Id WriteOut(Id loop) {
    const Id exit = FindInLoop(loop, Op::kBreakUnless);
    const Id end = FindInLoop(loop, Op::kEndLoop);
    const Instruction& test = instructions_[instructions_[exit].operands[0]];
    const Id counter = instructions_[test.operands[0]].operands[0];
    for (uint64_t i = 0; i < instructions_[test.operands[1]].imm; ++i) {
      counters_[counter] = builder_.Constant(instructions_[counter].type, i);
      Copy(loop + 1, exit);
      Copy(exit + 1, end);
    }
    counters_.erase(counter);
    return end;
  }

  const std::vector<Instruction>& instructions_;
  Builder builder_;
  std::vector<Value> values_;
  std::map<Id, Value> counters_;  // of the loops that are being written out
};

// For each local array, whether it is private and has only constant indexes within its range.
std::vector<bool> FindPromotable(const Kernel& kernel) {
  std::vector<bool> is_promotable;
  is_promotable.reserve(kernel.local_arrays.size());
  for (const LocalArray& array : kernel.local_arrays) is_promotable.push_back(array.is_private);
  for (const auto& [op, type, operands, array] : kernel.instructions) {
    if (op != Op::kLocalLoad && op != Op::kLocalStore) continue;
    const Instruction& index = kernel.instructions[operands[0]];
    if (index.op != Op::kConstant || index.imm >= kernel.local_arrays[array].length) {
      is_promotable[array] = false;
    }
  }
  return is_promotable;
}

Kernel PromoteArrays(const Kernel& kernel) {
  const std::vector<bool> is_promotable = FindPromotable(kernel);
  std::vector<std::vector<Value>> variables;
  return Rewrite(kernel, [&](Builder& b, const Instruction& old, const std::array<Value, 3>& in) {
    // The first instruction declares them all.
    for (size_t array = variables.size(); array < is_promotable.size(); ++array) {
      const auto& [type, length, is_private] = kernel.local_arrays[array];
      for (Value& variable : variables.emplace_back(is_promotable[array] ? length : 0)) {
        variable = b.Variable(b.Constant(type, 0));
      }
    }
    const bool is_access = old.op == Op::kLocalLoad || old.op == Op::kLocalStore;
    if (!is_access || !is_promotable[old.imm]) return Value();
    const Value variable = variables[old.imm][b.instruction(in[0]).imm];
    if (old.op == Op::kLocalLoad) return b.Get(variable);
    b.Set(variable, in[1]);
    return variable;
  });
}

}  // namespace

Kernel Unroll(const Kernel& kernel) {
  if (std::ranges::none_of(kernel.instructions, IsUnrolledLoop)) return kernel;
  Kernel unrolled = PromoteArrays(Unroller(kernel).Run());
  unrolled.constant_bytes = kernel.constant_bytes;  // used or not
  return unrolled;
}

}  // namespace sw::ir
