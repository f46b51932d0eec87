// Translates IR into a Draft, keeping each value in the cheapest form that describes it.

#include <algorithm>
#include <bit>
#include <utility>

#include "core/compiler/targets/host/access.h"
#include "core/compiler/targets/host/arithmetic.h"
#include "core/compiler/targets/host/draft.h"
#include "core/compiler/targets/host/uniformity.h"
#include "core/compiler/targets/host/value.h"
#include "core/compiler/targets/host/writer.h"

namespace sw::host {
namespace {

using ir::Instruction;
using ir::Op;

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
  return kBoolWidth;
}

class Lowering {
 public:
  explicit Lowering(const ir::Kernel& kernel)
      : kernel_(kernel),
        varying_(FindVarying(kernel)),
        writer_(MemoryOf(kernel.local_arrays.size()), kernel.workgroup_size[0]) {}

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
    Lanes outer;
    Value condition;  // of an If
  };

  Value Operand(const Instruction& instruction, int i) const {
    return instruction.operands[i] == ir::kNoId ? Value{} : values_[instruction.operands[i]];
  }
  DType OperandType(const Instruction& instruction, int i) const {
    return kernel_.instructions[instruction.operands[i]].type;
  }
  Slot Scalar(const Value& value) { return ToScalar(writer_, value); }
  Place PlaceOf(const Value& value, int width) { return ToLanes(writer_, value, width); }
  // Of the instruction being lowered.
  bool IsVarying() const { return varying_[values_.size()]; }

  Value LowerOne(const Instruction& instruction) {
    const DType type = instruction.type;
    const auto imm = instruction.imm;
    switch (instruction.op) {
      case Op::kConstant: return Value::Scalar(writer_.Constant(SignExtend(imm, type)));
      case Op::kParam: return Param(ItemSize(type), static_cast<int64_t>(imm));
      case Op::kGroupId: return Value::Scalar(kGroupIdSlots + static_cast<Slot>(imm));
      case Op::kLocalId: return Value::Affine(kZeroSlot, writer_.Constant(imm == 0 ? 1 : 0));
      case Op::kLoad:
      case Op::kLocalLoad: return Load(instruction);
      case Op::kStore:
      case Op::kLocalStore: Store(instruction); break;
      case Op::kBarrier: writer_.Barrier(); break;
      case Op::kAtomic: return Atomic(instruction);
      case Op::kVariable: return Variable(Operand(instruction, 0), type);
      case Op::kGet: return Get(instruction.operands[0]);
      case Op::kSet: Set(Operand(instruction, 0), Operand(instruction, 1)); break;
      case Op::kIf: If(Operand(instruction, 0)); break;
      case Op::kElse: Else(); break;
      case Op::kEndIf: EndIf(); break;
      case Op::kLoop: Loop(); break;
      case Op::kBreakUnless: BreakUnless(Operand(instruction, 0)); break;
      case Op::kEndLoop: EndLoop(); break;
      case Op::kTeamReduce: return TeamReduce(instruction);
      case Op::kConvert: return Convert(Operand(instruction, 0), OperandType(instruction, 0), type);
      case Op::kDecodeHalf:
      case Op::kEncodeHalf: return ConvertHalf(instruction);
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

  uint32_t MemoryOf(size_t local_array) const {
    return static_cast<uint32_t>(kernel_.bindings.size() + local_array);
  }

  Access AccessOf(const Instruction& instruction, DType type, bool is_local, uint64_t array) const {
    return {.memory = is_local ? MemoryOf(array) : static_cast<uint32_t>(array),
            .type = type,
            .index = Operand(instruction, 0),
            .index_type = OperandType(instruction, 0),
            .is_private = is_local && kernel_.local_arrays[array].is_private};
  }

  Value Load(const Instruction& instruction) {
    Access access =
        AccessOf(instruction, instruction.type, instruction.op == Op::kLocalLoad, instruction.imm);
    access.condition = Operand(instruction, 1);
    return WriteLoad(writer_, access);
  }

  void Store(const Instruction& instruction) {
    Access access = AccessOf(instruction, OperandType(instruction, 1),
                             instruction.op == Op::kLocalStore, instruction.imm);
    access.condition = Operand(instruction, 2);
    WriteStore(writer_, access, Operand(instruction, 1));
  }

  Value Atomic(const Instruction& instruction) {
    const ir::Atomic atomic = ir::Atomic::Decode(instruction.imm);
    const Access access = AccessOf(instruction, instruction.type, atomic.is_local, atomic.array);
    return WriteAtomic(writer_, access, atomic, Operand(instruction, 1), Operand(instruction, 2));
  }

  // ---- Variables ----

  // One that stays uniform needs only a slot.
  Value Variable(const Value& initial, DType type) {
    if (!IsVarying()) return Value::Scalar(writer_.Snapshot(Scalar(initial)));
    const int width = type == DType::kBool ? kBoolWidth : ItemSize(type);
    return Value::InLanes(NewVariable(writer_, initial, width));
  }

  Value Get(ir::Id id) {
    Value value = values_[id];
    if (!value.is_uniform()) return CopyOf(writer_, value.place);
    value.slot = writer_.Snapshot(value.slot);
    return value;
  }

  void Set(const Value& variable, const Value& value) {
    if (variable.is_uniform()) return writer_.Assign(variable.slot, Scalar(value));
    const Place source = PlaceOf(value, variable.place.width);
    if (IsVarying()) {
      writer_.Blend(variable.place, source);
    } else {
      writer_.Copy(variable.place, source, writer_.active());
    }
  }

  // ---- Control flow. No block runs without an active lane. ----

  void Enter(const Lanes& lanes) {
    writer_.set_active(lanes);
    writer_.JumpUnless(lanes.end, blocks_.back().end_label);
  }

  void If(const Value& condition) {
    blocks_.push_back({writer_.NewLabel(), writer_.active(), condition});
    if (!condition.is_uniform()) {
      Enter(Where(writer_, condition));
    } else {
      writer_.JumpUnless(Scalar(condition), blocks_.back().end_label);
    }
    writer_.BeginBranch();
  }

  void EndIf() {
    writer_.EndBranch();
    EndBlock();
  }

  void Else() {
    Block& block = blocks_.back();
    const uint32_t else_label = std::exchange(block.end_label, writer_.NewLabel());
    if (block.condition.is_uniform()) writer_.JumpUnless(kZeroSlot, block.end_label);
    writer_.Bind(else_label);
    if (block.condition.is_uniform()) return;
    writer_.set_active(block.outer);
    const Place taken = ToMask(writer_, block.condition);
    Enter(Where(writer_, Value::InLanes(WriteOp(writer_, Op::kNot, DType::kBool, {taken}))));
  }

  // A divergent loop has a mask of its own, which loses the lanes that leave.
  void Loop() {
    blocks_.push_back({writer_.NewLabel(), writer_.active()});
    if (!IsVarying()) return writer_.BeginLoop();
    const Lanes mask = MaskWhere(writer_, Value::Scalar(writer_.Constant(-1)));
    writer_.BeginLoop();
    writer_.set_active(mask);
  }

  void BreakUnless(const Value& condition) {
    if (condition.is_uniform()) {
      writer_.JumpUnless(Scalar(condition), blocks_.back().end_label);
    } else {
      writer_.KeepWhere(writer_.active(), ToMask(writer_, condition));
      Enter(writer_.active());
    }
  }

  void EndLoop() {
    writer_.EndLoop();
    EndBlock();
  }

  void EndBlock() {
    writer_.Bind(blocks_.back().end_label);
    writer_.set_active(blocks_.back().outer);
    blocks_.pop_back();
  }

  // ---- Computation ----

  Value TeamReduce(const Instruction& instruction) {
    const Op combine = ir::TeamReduction::Decode(instruction.imm).combine;
    const Place in = PlaceOf(Operand(instruction, 0), ItemSize(instruction.type));
    return Value::Scalar(WriteReduction(writer_, combine, instruction.type, in));
  }

  Value Convert(const Value& value, DType from, DType to) {
    const int width = ItemSize(to);
    if (from == DType::kBool) {
      const Place one = writer_.Splat(writer_.Constant(BitsOfOne(to)), width);
      return Value::InLanes(WriteOp(writer_, Op::kAnd, to, {PlaceOf(value, width), one}));
    }
    if (value.kind == Value::Kind::kAffine && to == DType::kInt64) return value;
    if (value.kind == Value::Kind::kScalar && IsInteger(from) && IsInteger(to)) {
      const ScalarFunction function = FindScalarConversion(from, to);
      return function ? Value::Scalar(writer_.Apply(function, value.slot)) : value;
    }
    return Value::InLanes(WriteConversion(writer_, PlaceOf(value, ItemSize(from)), from, to));
  }

  Value ConvertHalf(const Instruction& instruction) {
    const Place in = PlaceOf(Operand(instruction, 0), ItemSize(OperandType(instruction, 0)));
    const Primitive primitive =
        FindHalfConversion(instruction.op, static_cast<DType>(instruction.imm));
    return Value::InLanes(writer_.Compute(primitive, {in}, ItemSize(instruction.type)));
  }

  Value Bitcast(const Value& value, int width) {
    return value.kind == Value::Kind::kAffine ? Value::InLanes(PlaceOf(value, width)) : value;
  }

  Value Arithmetic(const Instruction& instruction) {
    const std::array<Value, 3> in = {Operand(instruction, 0), Operand(instruction, 1),
                                     Operand(instruction, 2)};
    const DType type = OperandType(instruction, instruction.op == Op::kSelect ? 2 : 0);
    if (const Value value = WriteIndexOp(writer_, instruction, type, in[0], in[1]);
        value.exists()) {
      return value;
    }
    const bool uniform = std::ranges::all_of(
        in, [](const Value& value) { return !value.exists() || value.is_uniform(); });
    if (const ScalarFunction function = FindScalarOp(instruction.op, type); function && uniform) {
      return Value::Scalar(writer_.Apply(function, Scalar(in[0]), Scalar(in[1]), Scalar(in[2])));
    }
    const int width = type == DType::kBool ? MaskWidth(in) : ItemSize(type);
    return Value::InLanes(
        WriteOp(writer_, instruction.op, type,
                {PlaceOf(in[0], width), PlaceOf(in[1], width), PlaceOf(in[2], width)}));
  }

  const ir::Kernel& kernel_;
  const std::vector<bool> varying_;
  Writer writer_;
  std::vector<Value> values_;  // of the instructions so far
  std::vector<Block> blocks_;
};

}  // namespace

Draft Lower(const ir::Kernel& kernel) { return Lowering(kernel).Run(); }

}  // namespace sw::host
