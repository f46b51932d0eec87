#include "core/compiler/ir/builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/error.h"
#include "core/base/hash_tables.h"
#include "core/compiler/ir/complex.h"

namespace sw::ir {

template <typename Hash>
static Hash AbslHashValue(Hash hash, const Instruction& instruction) {
  return Hash::combine(std::move(hash), instruction.op, instruction.type, instruction.operands,
                       instruction.imm);
}

namespace {

bool IsSource(Op op) { return op == Op::kConstant || op == Op::kParam; }

bool MakesAggregate(Op op, DType type, Value a, Value b, Value c) {
  switch (op) {
    case Op::kConstant:
    case Op::kVariable:
    case Op::kGet: return true;
    case Op::kLoad:
    case Op::kLocalLoad: return IsVector(type);
    case Op::kInsert: return IsVector(type) && a.type() == type && b.type() == DType::kUint32;
    case Op::kFragmentLoad: return IsFragment(type);
    case Op::kMul: return type == kSumFragment && a.type() == type && b.type() == type;
    case Op::kFragmentMulAdd:
      return a.type() == kLeftFragment && b.type() == kRightFragment && c.type() == kSumFragment;
    default: return false;
  }
}

bool HasValidTypes(Op op, DType type, Value a, Value b, Value c) {
  const auto is = [](Value value, DType wanted) {
    return !value.exists() || value.type() == wanted;
  };
  if (IsVector(type) || IsFragment(type)) return MakesAggregate(op, type, a, b, c);
  if (type != DType::kNone && !IsComputable(type)) return false;
  if (op >= Op::kAdd && op <= Op::kShiftRight) {
    const bool allowed = op <= Op::kAbs     ? type != DType::kBool
                         : op <= Op::kHypot ? IsFloat(type)
                         : op <= Op::kNot   ? !IsFloat(type)
                                            : IsInteger(type);
    return allowed && is(a, type) && is(b, type) && is(c, type);
  }
  if (op >= Op::kEqual && op <= Op::kLessEqual) return a.type() != DType::kBool && is(b, a.type());
  switch (op) {
    case Op::kSelect: return is(a, DType::kBool) && is(b, type) && is(c, type);
    case Op::kConvert: return type != DType::kBool;
    case Op::kDecodeHalf: return is(a, DType::kUint16) && type == DType::kFloat32;
    case Op::kEncodeHalf: return is(a, DType::kFloat32) && type == DType::kUint16;
    case Op::kBitcast:
      return Bits(type) == Bits(a.type()) && type != DType::kBool && a.type() != DType::kBool;
    case Op::kExtract: return IsVector(a.type()) && type == DType::kUint32;
    case Op::kSet: return is(b, a.type());
    case Op::kLoad: return type != DType::kBool && is(b, DType::kBool);
    case Op::kStore: return b.type() != DType::kBool && is(c, DType::kBool);
    case Op::kAtomic: return Bits(type) >= 32 && is(b, type) && is(c, type);
    case Op::kIf:
    case Op::kBreakUnless: return is(a, DType::kBool);
    default: return true;
  }
}

// An instruction is needed if it has an effect, or if a needed one uses it.
std::vector<bool> FindNeeded(const std::vector<Instruction>& instructions) {
  std::vector<bool> needed(instructions.size());
  for (size_t i = instructions.size(); i-- > 0;) {
    if (instructions[i].type == DType::kNone || instructions[i].op == Op::kAtomic) needed[i] = true;
    if (!needed[i]) continue;
    for (const Id operand : instructions[i].operands) {
      if (operand != kNoId) needed[operand] = true;
    }
  }
  return needed;
}

// Removes dead instructions, and moves constants and parameters to the front.
std::vector<Instruction> Compact(const std::vector<Instruction>& instructions) {
  const std::vector<bool> needed = FindNeeded(instructions);
  std::vector<Id> new_ids(instructions.size(), kNoId);
  std::vector<Instruction> kept;
  for (const bool sources : {true, false}) {
    for (size_t i = 0; i < instructions.size(); ++i) {
      if (!needed[i] || IsSource(instructions[i].op) != sources) continue;
      new_ids[i] = static_cast<Id>(kept.size());
      for (Id& operand : kept.emplace_back(instructions[i]).operands) {
        if (operand != kNoId) operand = new_ids[operand];
      }
    }
  }
  return kept;
}

bool IsConstant(Value value, uint64_t bits) {
  const Instruction& instruction = value.builder().instruction(value);
  return instruction.op == Op::kConstant && instruction.imm == bits;
}

}  // namespace

// The scoped table for common subexpression elimination: the pure instructions that are visible at
// the insertion point.
struct Builder::Scopes {
  HashMap<Instruction, Id> visible;
  std::vector<std::vector<Instruction>> open_blocks;

  void Follow(Op op) {
    if (op == Op::kElse || op == Op::kEndIf || op == Op::kEndLoop) {
      for (const Instruction& instruction : open_blocks.back()) visible.erase(instruction);
      open_blocks.pop_back();
    }
    if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) open_blocks.emplace_back();
  }
};

Builder::Builder(std::array<uint32_t, 3> workgroup_size) : scopes_(std::make_unique<Scopes>()) {
  kernel_.workgroup_size = workgroup_size;
}

Builder::~Builder() = default;

int Builder::AddBinding(bool streaming) {
  kernel_.bindings.push_back({.streaming = streaming});
  return static_cast<int>(kernel_.bindings.size()) - 1;
}

int Builder::AddLocalArray(DType type, uint32_t length, bool is_private) {
  local_types_.push_back(type);
  kernel_.local_arrays.push_back({PartOf(type), IsComplex(type) ? 2 * length : length, is_private});
  return static_cast<int>(kernel_.local_arrays.size()) - 1;
}

void Builder::DeclareLike(const Kernel& kernel) {
  for (const Binding& binding : kernel.bindings) AddBinding(binding.streaming);
  for (const LocalArray& array : kernel.local_arrays) {
    AddLocalArray(array.type, array.length, array.is_private);
  }
  UseFragments(kernel.fragments);
}

Value Builder::Emit(Op op, DType type, Value a, Value b, Value c, uint64_t imm) {
  if (IsComplex(type) || IsComplex(a.type()) || IsComplex(b.type())) {
    return EmitComplex(*this, op, type, {a, b, c}, imm);
  }
  if (!HasValidTypes(op, type, a, b, c)) {
    Fail(SW_INTERNAL, "IR op ", static_cast<int>(op), " cannot make ", Name(type), " from ",
         Name(a.type()), ", ", Name(b.type()), " and ", Name(c.type()));
  }
  const Instruction instruction{op, type, {a.id(), b.id(), c.id()}, imm};
  const Id id = static_cast<Id>(kernel_.instructions.size());
  if (IsPure(op)) {
    const auto [entry, is_new] = scopes_->visible.try_emplace(instruction, id);
    if (!is_new) return {this, entry->second, type};
    if (!IsSource(op) && !scopes_->open_blocks.empty()) {
      scopes_->open_blocks.back().push_back(instruction);
    }
  }
  scopes_->Follow(op);
  kernel_.instructions.push_back(instruction);
  return {this, id, type};
}

Value Builder::Constant(DType type, uint64_t bits) {
  if (IsComplex(type)) return Convert(Constant(PartOf(type), bits), type);
  if (IsVector(type) || IsFragment(type)) return Emit(Op::kConstant, type);
  return Emit(Op::kConstant, type, {}, {}, {}, bits & MaxOf(UnsignedOfBits(Bits(type))));
}

Value Builder::Number(DType type, double number) {
  if (IsComplex(type)) return Convert(Number(PartOf(type), number), type);
  if (type == DType::kFloat64) return Constant(type, std::bit_cast<uint64_t>(number));
  if (type == DType::kFloat32) {
    return Constant(type, std::bit_cast<uint32_t>(static_cast<float>(number)));
  }
  return Constant(type, static_cast<uint64_t>(static_cast<int64_t>(number)));
}

Value Builder::Param(DType type, uint32_t offset) {
  return Emit(Op::kParam, type, {}, {}, {}, offset);
}

Value Builder::GroupId(DType type, int axis) { return Emit(Op::kGroupId, type, {}, {}, {}, axis); }

Value Builder::LocalId(DType type, int axis) { return Emit(Op::kLocalId, type, {}, {}, {}, axis); }

Value Builder::Load(DType type, int binding, Value index, Value condition) {
  return Emit(Op::kLoad, type, index, condition, {}, binding);
}

void Builder::Store(int binding, Value index, Value value, Value condition) {
  Emit(Op::kStore, DType::kNone, index, value, condition, binding);
}

Value Builder::LocalLoad(int array, Value index) {
  return Emit(Op::kLocalLoad, local_types_[array], index, {}, {}, array);
}

void Builder::LocalStore(int array, Value index, Value value) {
  Emit(Op::kLocalStore, DType::kNone, index, value, {}, array);
}

void Builder::If(Value condition, const Block& then, const Block& otherwise) {
  Emit(Op::kIf, DType::kNone, condition);
  then();
  if (otherwise) {
    Emit(Op::kElse, DType::kNone);
    otherwise();
  }
  Emit(Op::kEndIf, DType::kNone);
}

void Builder::While(const std::function<Value()>& condition, const Block& body) {
  Emit(Op::kLoop, DType::kNone);
  Emit(Op::kBreakUnless, DType::kNone, condition());
  body();
  Emit(Op::kEndLoop, DType::kNone);
}

const Instruction& Builder::instruction(Value value) const {
  return kernel_.instructions[value.id()];
}

Kernel Builder::Finish() && {
  kernel_.instructions = Compact(kernel_.instructions);
  for (const Instruction& instruction : kernel_.instructions) {
    if (instruction.op == Op::kLoad) kernel_.bindings[instruction.imm].access |= SW_ACCESS_READ;
    if (instruction.op == Op::kStore) kernel_.bindings[instruction.imm].access |= SW_ACCESS_WRITE;
    if (instruction.op == Op::kAtomic && !Atomic::Decode(instruction.imm).is_local) {
      kernel_.bindings[Atomic::Decode(instruction.imm).array].access =
          SW_ACCESS_READ | SW_ACCESS_WRITE;
    }
    if (instruction.op == Op::kParam) {
      const auto end = static_cast<uint32_t>((instruction.imm / 8 + 1) * 8);
      kernel_.constant_bytes = std::max(kernel_.constant_bytes, end);
    }
  }
  return std::move(kernel_);
}

Kernel Rewrite(const Kernel& kernel, const Rewriter& rewriter) {
  Builder builder(kernel.workgroup_size);
  builder.DeclareLike(kernel);
  std::vector<Value> values;
  values.reserve(kernel.instructions.size());
  for (const Instruction& old : kernel.instructions) {
    std::array<Value, 3> operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (old.operands[i] != kNoId) operands[i] = values[old.operands[i]];
    }
    const Value replacement = rewriter(builder, old, operands);
    values.push_back(replacement.exists() ? replacement
                                          : builder.Emit(old.op, old.type, operands[0], operands[1],
                                                         operands[2], old.imm));
  }
  Kernel rewritten = std::move(builder).Finish();
  // A dispatch passes all of its constants, used or not.
  rewritten.constant_bytes = std::max(rewritten.constant_bytes, kernel.constant_bytes);
  return rewritten;
}

Value IndexAdd(Value a, Value b) {
  if (IsConstant(a, 0)) return b;
  if (IsConstant(b, 0)) return a;
  return a.builder().Emit(Op::kAdd, a.type(), a, b, {}, kNoWrap);
}

Value IndexMul(Value a, Value b) {
  if (IsConstant(a, 0) || IsConstant(b, 1)) return a;
  if (IsConstant(b, 0) || IsConstant(a, 1)) return b;
  return a.builder().Emit(Op::kMul, a.type(), a, b, {}, kNoWrap);
}

}  // namespace sw::ir
