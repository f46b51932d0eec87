// Functions take their short paths first, and one branch then redoes a whole stretch of arithmetic
// if any of those failed. A branch for each function would cost a GPU a quarter as much as the
// short paths themselves, and keep it from overlapping them.
#include "core/compiler/math/expand.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/compiler/ir/hints.h"
#include "core/compiler/ir/redo.h"
#include "core/compiler/math/division.h"
#include "core/compiler/math/functions.h"
#include "core/compiler/math/power.h"

namespace sw::math {
namespace {

using ir::Op;
using ir::Value;

// The inputs of a stretch stay in registers until its end, so it must not grow without bound.
constexpr int kMaxAttemptsPerBranch = 8;

template <typename T>
Expansion ExpandFloat(Op op, symbolic::Number<T> a, symbolic::Number<T> b, Path path) {
  const bool is_short = path == Path::kShort;
  if (op == Op::kDiv) return is_short ? Tried(TryDivide(a, b)) : Sure(Divide(a, b));
  if (op == Op::kSqrt) return is_short ? Tried(TrySquareRoot(a)) : Sure(SquareRoot(a));
  if (op == Op::kRem) return Sure(Remainder(a, b));
  if (op == Op::kPow && symbolic::IsTwo(b.value())) return Sure(a * a);
  return ExpandFunction(op, a, b, path);
}

// Whether f(x) is x for a subnormal x, and the formula loses that if the device flushes it.
bool LosesSubnormals(Op op) {
  return op == Op::kSin || op == Op::kTan || op == Op::kAsin || op == Op::kAtan ||
         op == Op::kTanh || op == Op::kAsinh || op == Op::kAtanh;
}

Expansion ExpandOp(Op op, DType type, Value a, Value b, Path path) {
  if (!IsFloat(type)) return {op == Op::kPow ? symbolic::IntegerPower(a, b) : Value(), {}};
  Expansion expansion = type == DType::kFloat32 ? ExpandFloat<float>(op, a, b, path)
                                                : ExpandFloat<double>(op, a, b, path);
  if (LosesSubnormals(op)) {
    expansion.value = Select(Abs(a) < a.Like(symbolic::kNegligible), a, expansion.value);
  }
  return expansion;
}

bool IsControlFlow(Op op) { return op >= Op::kIf && op <= Op::kEndLoop; }

bool MayRedo(const ir::Instruction& instruction) {
  return instruction.op == Op::kIf && instruction.imm == ir::kMayRedo;
}

class Expander {
 public:
  Expander(const ir::Kernel& kernel, ExpandOptions options)
      : options_(options),
        instructions_(kernel.instructions),
        builder_(kernel.workgroup_size),
        values_(instructions_.size()),
        last_uses_(instructions_.size(), ir::kNoId),
        redoes_(std::ranges::any_of(instructions_, MayRedo)) {
    builder_.DeclareLike(kernel);
    for (ir::Id id = 0; id < std::ssize(instructions_); ++id) {
      for (const ir::Id operand : instructions_[id].operands) {
        if (operand != ir::kNoId) last_uses_[operand] = id;
      }
    }
  }

  ir::Kernel Run() && {
    for (ir::Id id = 0; id < std::ssize(instructions_); ++id) {
      const Op op = instructions_[id].op;
      if (MayRedo(instructions_[id])) {
        id = CommitOrRedo(id);
        continue;
      }
      const bool escapes = IsControlFlow(op) || (!IsPure(op) && UsesDoubtful(id));
      if (escapes || (attempts_ == kMaxAttemptsPerBranch && !redoes_)) Settle(id);
      const Value valid = Emit(id, Path::kShort);
      if (valid.exists()) all_valid_ = attempts_++ == 0 ? valid : all_valid_ & valid;
      if (valid.exists() || UsesDoubtful(id)) doubtful_.push_back(id);
    }
    return std::move(builder_).Finish();
  }

 private:
  bool UsesDoubtful(ir::Id id) const {
    return std::ranges::any_of(instructions_[id].operands, [&](ir::Id operand) {
      return std::ranges::binary_search(doubtful_, operand);
    });
  }

  // Returns the mask of an attempt, or nothing.
  Value Emit(ir::Id id, Path path) {
    const auto& [op, type, operands, imm] = instructions_[id];
    const auto get = [&](ir::Id operand) {
      return operand == ir::kNoId ? Value() : values_[operand];
    };
    const Value a = get(operands[0]);
    const Value b = get(operands[1]);
    const bool is_exact =
        options_.exact_division || (options_.exact_float64_division && type == DType::kFloat64);
    const bool stays =
        op == Op::kExp ? imm == ir::kNative : is_exact && (op == Op::kDiv || op == Op::kSqrt);
    const auto [value, valid] = stays ? Expansion() : ExpandOp(op, type, a, b, path);
    values_[id] = value.exists() ? value : builder_.Emit(op, type, a, b, get(operands[2]), imm);
    return valid;
  }

  // The kElse or the end of the block that begins at `id`.
  ir::Id EndOfBlock(ir::Id id) const {
    for (int depth = 0;;) {
      const Op op = instructions_[++id].op;
      const bool ends = op == Op::kEndIf || op == Op::kEndLoop;
      if (depth == 0 && (ends || op == Op::kElse)) return id;
      if (op == Op::kIf || op == Op::kLoop) ++depth;
      if (ends) --depth;
    }
  }

  // Returns the last instruction of the statement.
  ir::Id CommitOrRedo(ir::Id start) {
    const ir::Id middle = EndOfBlock(start);
    const ir::Id end = EndOfBlock(middle);
    const auto emit_between = [&](ir::Id before, ir::Id after) {
      for (ir::Id id = before + 1; id < after; ++id) Emit(id, Path::kWhole);
    };
    const auto commit = [&] { emit_between(start, middle); };
    const auto redo = [&] {
      // It may share some of them, and the rest are dropped.
      for (const ir::Id id : doubtful_) Emit(id, Path::kWhole);
      emit_between(middle, end);
    };
    attempts_ == 0 ? commit() : builder_.If(all_valid_, commit, redo);
    doubtful_.clear();
    attempts_ = 0;
    return end;
  }

  // Makes sure of the values that instruction `next` and those after it use.
  void Settle(ir::Id next) {
    if (doubtful_.empty()) return;
    std::vector<std::pair<ir::Id, Value>> variables;
    for (const ir::Id id : doubtful_) {
      if (last_uses_[id] >= next) variables.emplace_back(id, builder_.Variable(values_[id]));
    }
    builder_.If(~all_valid_, [&] {
      for (const ir::Id id : doubtful_) Emit(id, Path::kWhole);
      for (const auto& [id, variable] : variables) builder_.Set(variable, values_[id]);
    });
    for (const auto& [id, variable] : variables) values_[id] = builder_.Get(variable);
    doubtful_.clear();
    attempts_ = 0;
  }

  ExpandOptions options_;
  const std::vector<ir::Instruction>& instructions_;
  ir::Builder builder_;
  std::vector<Value> values_;
  std::vector<ir::Id> last_uses_;
  const bool redoes_;

  // The attempts since the last branch and what was computed from them, in order.
  std::vector<ir::Id> doubtful_;
  int attempts_ = 0;
  Value all_valid_;
};

}  // namespace

ir::Kernel Expand(const ir::Kernel& kernel, ExpandOptions options) {
  ir::Kernel expanded = Expander(kernel, options).Run();
  expanded.constant_bytes = kernel.constant_bytes;  // used or not
  return expanded;
}

}  // namespace sw::math
