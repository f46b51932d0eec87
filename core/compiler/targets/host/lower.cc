// Translates IR into a Draft, keeping each value in the cheapest form that describes it.

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/error.h"
#include "core/compiler/targets/host/arithmetic.h"
#include "core/compiler/targets/host/draft.h"
#include "core/compiler/targets/host/uniformity.h"
#include "core/compiler/targets/host/value.h"
#include "core/compiler/targets/host/writer.h"

namespace sw::host {
namespace {

using ir::Instruction;
using ir::Op;

[[noreturn]] void Unsupported(const char* what) {
  Fail(SW_INTERNAL, "the host target cannot run ", what);
}

int64_t SignExtend(uint64_t bits, DType type) {
  if (type == DType::kBool) return bits != 0 ? -1 : 0;
  const int spare = 64 - Bits(type);
  return static_cast<int64_t>(bits << spare) >> spare;
}

int64_t BitsOfOne(DType type) {
  if (type == DType::kFloat32) return std::bit_cast<int32_t>(1.0F);
  return type == DType::kFloat64 ? std::bit_cast<int64_t>(1.0) : 1;
}

// The width of the first mask that already has one.
int MaskWidth(const std::array<Value, 3>& masks) {
  for (const Value& mask : masks) {
    if (mask.place.in_register()) return mask.place.width;
  }
  return 4;
}

class Lowering {
 public:
  explicit Lowering(const ir::Kernel& kernel)
      : kernel_(kernel),
        varying_(FindVarying(kernel)),
        writer_(static_cast<uint32_t>(kernel.bindings.size()), kernel.workgroup_size[0]) {}

  Draft Run() && {
    values_.reserve(kernel_.instructions.size());
    for (const Instruction& instruction : kernel_.instructions) {
      values_.push_back(LowerOne(instruction));
    }
    return std::move(writer_).Finish();
  }

 private:
  // An open If or loop.
  struct Block {
    uint32_t end_label;
    Slot outer_active;
    bool divergent = false;
  };

  Value Operand(const Instruction& instruction, int i) const {
    return instruction.operands[i] == ir::kNoId ? Value{} : values_[instruction.operands[i]];
  }
  DType OperandType(const Instruction& instruction, int i) const {
    return kernel_.instructions[instruction.operands[i]].type;
  }
  Slot Scalar(const Value& value) { return ToScalar(writer_, value); }
  Place Lanes(const Value& value, int width) { return ToLanes(writer_, value, width); }

  Value LowerOne(const Instruction& instruction) {
    const DType type = instruction.type;
    const auto imm = instruction.imm;
    switch (instruction.op) {
      case Op::kConstant: return Value::Scalar(writer_.Constant(SignExtend(imm, type)));
      case Op::kParam: return Param(ItemSize(type), static_cast<int64_t>(imm));
      case Op::kGroupId: return Value::Scalar(kGroupIdSlots + static_cast<Slot>(imm));
      case Op::kLocalId: return Value::Affine(kZeroSlot, writer_.Constant(imm == 0 ? 1 : 0));
      case Op::kLoad: return Load(instruction);
      case Op::kStore: Store(instruction); break;
      case Op::kLocalLoad:
      case Op::kLocalStore: Unsupported("local arrays");
      case Op::kBarrier: Unsupported("barriers");
      case Op::kVariable: return Variable(Operand(instruction, 0), ItemSize(type));
      case Op::kGet: return Get(Operand(instruction, 0));
      case Op::kSet: Set(Operand(instruction, 0), Operand(instruction, 1)); break;
      case Op::kIf: If(Operand(instruction, 0)); break;
      case Op::kElse: Else(); break;
      case Op::kEndIf: EndBlock(); break;
      case Op::kLoop: Loop(); break;
      case Op::kBreakUnless: BreakUnless(Operand(instruction, 0)); break;
      case Op::kEndLoop: EndLoop(); break;
      case Op::kTeamReduce: return TeamReduce(instruction);
      case Op::kConvert: return Convert(Operand(instruction, 0), OperandType(instruction, 0), type);
      case Op::kBitcast: return Bitcast(Operand(instruction, 0), ItemSize(type));
      default: return Arithmetic(instruction);
    }
    return {};
  }

  Value Param(int width, int64_t offset) {
    return Value::Scalar(writer_.Apply(FindScalarLoad(width), kConstantsSlot,
                                       writer_.Constant(offset / width), writer_.Constant(1)));
  }

  // ---- Memory ----

  static Place Memory(const Instruction& instruction, int width, Slot index) {
    return {Place::Kind::kMemory, static_cast<uint8_t>(width),
            static_cast<uint32_t>(instruction.imm), index};
  }

  Place Indices(const Instruction& instruction) {
    const DType type = OperandType(instruction, 0);
    return WriteConversion(writer_, Lanes(Operand(instruction, 0), ItemSize(type)), type,
                           DType::kInt64);
  }

  Value OrTrue(const Value& condition) {
    return condition.kind == Value::Kind::kNone ? Value::Scalar(writer_.Constant(-1)) : condition;
  }

  Value Load(const Instruction& instruction) {
    const int width = ItemSize(instruction.type);
    const Value index = Operand(instruction, 0);
    const Value condition = Operand(instruction, 1);
    if (index.is_uniform() && OrTrue(condition).is_uniform()) {
      return Value::Scalar(writer_.Load(width, static_cast<uint32_t>(instruction.imm),
                                        Scalar(index), Scalar(OrTrue(condition))));
    }
    if (!index.is_affine() || !condition.is_prefix()) {
      const Place out = writer_.NewRegister(width);
      writer_.AddPass(FindGather(width), out,
                      {Memory(instruction, width, kZeroSlot), Indices(instruction),
                       Lanes(OrTrue(condition), 1)},
                      writer_.active());
      return Value::Lanes(out);
    }
    const bool partial = condition.kind != Value::Kind::kNone;
    const Place out =
        partial ? NewVariable(Value::Scalar(kZeroSlot), width) : writer_.NewRegister(width);
    const Place memory = Memory(instruction, width, Scalar(index));
    const Slot count = CountWhere(writer_, condition, writer_.active());
    if (index.stride == writer_.Constant(1)) {
      writer_.Copy(out, memory, count);
    } else {
      writer_.AddPass(FindStridedLoad(width), out, {memory, writer_.Splat(index.stride, 8)}, count);
    }
    return partial ? Get(Value::Lanes(out)) : Value::Lanes(out);
  }

  void Store(const Instruction& instruction) {
    const int width = ItemSize(OperandType(instruction, 1));
    const Value index = Operand(instruction, 0);
    const Place value = Lanes(Operand(instruction, 1), width);
    const Value condition = Operand(instruction, 2);
    if (!index.is_affine() || !condition.is_prefix()) {
      writer_.AddPass(FindScatter(width), Memory(instruction, width, kZeroSlot),
                      {value, Indices(instruction), Lanes(OrTrue(condition), 1)}, writer_.active());
      return;
    }
    const Place memory = Memory(instruction, width, Scalar(index));
    const Slot count = CountWhere(writer_, condition, writer_.active());
    if (index.stride == writer_.Constant(1)) {
      writer_.Copy(memory, value, count);
    } else {
      writer_.AddPass(FindStridedStore(width), memory, {value, writer_.Splat(index.stride, 8)},
                      count);
    }
  }

  // ---- Variables ----

  Place NewVariable(const Value& initial, int width) {
    const Place variable = writer_.NewRegister(width, Place::Kind::kVariable);
    Set(Value::Lanes(variable), initial);
    return variable;
  }

  Value Variable(const Value& initial, int width) {
    if (varying_[values_.size()]) return Value::Lanes(NewVariable(initial, width));
    return Value::Scalar(writer_.Snapshot(Scalar(initial)));
  }

  Value Get(const Value& variable) {
    if (variable.is_uniform()) return Value::Scalar(writer_.Snapshot(variable.slot));
    const Place copy = writer_.NewRegister(variable.place.width);
    writer_.Copy(copy, variable.place, writer_.active());
    return Value::Lanes(copy);
  }

  void Set(const Value& variable, const Value& value) {
    if (variable.is_uniform()) {
      writer_.Assign(variable.slot, Scalar(value));
    } else {
      writer_.Copy(variable.place, Lanes(value, variable.place.width), writer_.active());
    }
  }

  // ---- Control flow ----

  void If(const Value& condition) {
    if (!condition.is_prefix()) Unsupported("a branch that differs freely between work-items");
    const bool divergent = !condition.is_uniform();
    blocks_.push_back({writer_.NewLabel(), writer_.active(), divergent});
    if (divergent) writer_.set_active(CountWhere(writer_, condition, writer_.active()));
    writer_.JumpUnless(divergent ? writer_.active() : Scalar(condition), blocks_.back().end_label);
  }

  void Else() {
    if (blocks_.back().divergent) Unsupported("an else that only some work-items take");
    const uint32_t else_label = std::exchange(blocks_.back().end_label, writer_.NewLabel());
    writer_.JumpUnless(kZeroSlot, blocks_.back().end_label);
    writer_.Bind(else_label);
  }

  void Loop() {
    blocks_.push_back({writer_.NewLabel(), writer_.active()});
    writer_.BeginLoop();
  }

  void BreakUnless(const Value& condition) {
    if (!condition.is_uniform()) Unsupported("a loop whose length differs between work-items");
    writer_.JumpUnless(Scalar(condition), blocks_.back().end_label);
  }

  void EndLoop() {
    writer_.EndLoop();
    EndBlock();
  }

  void EndBlock() {
    writer_.Bind(blocks_.back().end_label);
    writer_.set_active(blocks_.back().outer_active);
    blocks_.pop_back();
  }

  // ---- Computation ----

  Value TeamReduce(const Instruction& instruction) {
    const auto [combine, team_size] = ir::TeamReduction::Decode(instruction.imm);
    if (team_size != kernel_.workgroup_size[0]) Unsupported("teams smaller than a workgroup");
    const Place in = Lanes(Operand(instruction, 0), ItemSize(instruction.type));
    return Value::Scalar(WriteReduction(writer_, combine, instruction.type, in, team_size));
  }

  Value Convert(const Value& value, DType from, DType to) {
    const int width = ItemSize(to);
    if (from == DType::kBool) {
      const Place one = writer_.Splat(writer_.Constant(BitsOfOne(to)), width);
      return Value::Lanes(WriteOp(writer_, Op::kAnd, to, {Lanes(value, width), one}));
    }
    if (value.kind == Value::Kind::kAffine && to == DType::kInt64) return value;
    if (value.kind == Value::Kind::kScalar && IsInteger(from) && IsInteger(to)) {
      const ScalarFunction function = FindScalarConversion(from, to);
      return function ? Value::Scalar(writer_.Apply(function, value.slot)) : value;
    }
    return Value::Lanes(WriteConversion(writer_, Lanes(value, ItemSize(from)), from, to));
  }

  Value Bitcast(const Value& value, int width) {
    return value.kind == Value::Kind::kAffine ? Value::Lanes(Lanes(value, width)) : value;
  }

  // Index arithmetic and bounds checks need no lanes. Gives nothing for other instructions.
  Value Symbolic(const Instruction& instruction, Value a, Value b) {
    const DType type = OperandType(instruction, 0);
    const Op op = instruction.op;
    if (op == Op::kAnd && (a.kind == Value::Kind::kPrefix || b.kind == Value::Kind::kPrefix)) {
      if (a.kind != Value::Kind::kPrefix) std::swap(a, b);
      return b.is_prefix() ? Value::Prefix(CountWhere(writer_, b, a.slot)) : Value{};
    }
    if ((type != DType::kInt32 && type != DType::kInt64) || !a.is_affine() || !b.is_affine()) {
      return {};
    }
    if (op == Op::kLess && a.stride == writer_.Constant(1) && b.is_uniform()) {
      return Value::Prefix(writer_.Apply(PrefixLength, a.slot, Scalar(b), writer_.all_lanes()));
    }
    if (op != Op::kAdd && op != Op::kMul) return {};
    if (a.is_uniform()) std::swap(a, b);
    // Slots wrap just as int64 does.
    if (instruction.imm != ir::kNoWrap && !(a.is_uniform() && type == DType::kInt64)) return {};
    if (op == Op::kMul && !b.is_uniform()) return {};
    const Slot left = Scalar(a);
    const Slot right = Scalar(b);
    const Slot base = op == Op::kAdd ? writer_.Add(left, right) : writer_.Mul(left, right);
    if (a.is_uniform()) return Value::Scalar(base);
    return Value::Affine(
        base, op == Op::kAdd ? writer_.Add(a.stride, b.stride) : writer_.Mul(a.stride, right));
  }

  Value Arithmetic(const Instruction& instruction) {
    const std::array<Value, 3> in = {Operand(instruction, 0), Operand(instruction, 1),
                                     Operand(instruction, 2)};
    if (const Value value = Symbolic(instruction, in[0], in[1]); value.kind != Value::Kind::kNone) {
      return value;
    }
    const DType type = OperandType(instruction, instruction.op == Op::kSelect ? 2 : 0);
    const bool uniform = std::ranges::all_of(in, [](const Value& value) {
      return value.kind == Value::Kind::kNone || value.is_uniform();
    });
    if (const ScalarFunction function = FindScalarOp(instruction.op, type); function && uniform) {
      return Value::Scalar(writer_.Apply(function, Scalar(in[0]), Scalar(in[1]), Scalar(in[2])));
    }
    const int width = type == DType::kBool ? MaskWidth(in) : ItemSize(type);
    return Value::Lanes(WriteOp(writer_, instruction.op, type,
                                {Lanes(in[0], width), Lanes(in[1], width), Lanes(in[2], width)}));
  }

  const ir::Kernel& kernel_;
  const std::vector<bool> varying_;
  Writer writer_;
  std::vector<Value> values_;  // of the instructions so far
  std::vector<Block> blocks_;
};

}  // namespace

Draft Lower(const ir::Kernel& kernel) {
  if (kernel.workgroup_size[1] != 1 || kernel.workgroup_size[2] != 1) {
    Unsupported("workgroups with more than one axis");
  }
  return Lowering(kernel).Run();
}

}  // namespace sw::host
