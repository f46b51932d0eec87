#include "core/compiler/targets/spirv/translate.h"

#include <utility>

#include "core/base/error.h"
#include "core/compiler/targets/gpu.h"

namespace sw::spirv {
namespace {

using ir::Op;

constexpr spv::MemoryAccessMask kTakes = spv::MemoryAccessMakePointerVisibleMask;
constexpr spv::MemoryAccessMask kGives = spv::MemoryAccessMakePointerAvailableMask;

spv::StorageClass StorageOf(const ir::LocalArray& array) {
  return array.is_private ? spv::StorageClassFunction : spv::StorageClassWorkgroup;
}

spv::Op AtomicOpcode(ir::Atomic::Kind kind, DType type) {
  using enum ir::Atomic::Kind;
  switch (kind) {
    case kAdd: return IsFloat(type) ? spv::OpAtomicFAddEXT : spv::OpAtomicIAdd;
    case kMin: return IsSigned(type) ? spv::OpAtomicSMin : spv::OpAtomicUMin;
    case kMax: return IsSigned(type) ? spv::OpAtomicSMax : spv::OpAtomicUMax;
    case kExchange: return spv::OpAtomicExchange;
    default: return spv::OpAtomicCompareExchange;
  }
}

class Translator {
 public:
  Translator(const ir::Kernel& kernel, Id entry_block, Module& module, Flavour& flavour)
      : kernel_(kernel),
        module_(module),
        flavour_(flavour),
        barriers_order_bindings_(BarriersOrderAnyBinding(kernel)),
        block_(entry_block) {}

  void Run() {
    for (const ir::LocalArray& array : kernel_.local_arrays) {
      const Id type =
          module_.Type(spv::OpTypeArray, {module_.Type(array.type), module_.Uint32(array.length)});
      local_arrays_.push_back(module_.Variable(StorageOf(array), type));
      if (array.is_private) flavour_.StartLifetime(local_arrays_.back());
    }
    std::vector<Value> values;
    values.reserve(kernel_.instructions.size());
    for (const ir::Instruction& instruction : kernel_.instructions) {
      std::array<Value, 3> operands;
      for (size_t i = 0; i < operands.size(); ++i) {
        if (instruction.operands[i] != ir::kNoId) operands[i] = values[instruction.operands[i]];
      }
      Value& result = values.emplace_back(Value{.type = instruction.type});
      if (instruction.type == DType::kNone) {
        Statement(instruction, operands);
      } else {
        result.id = Expression(instruction, operands);
      }
    }
    module_.Do(spv::OpReturn);
    module_.Do(spv::OpFunctionEnd);
  }

 private:
  // The labels of an open selection or loop.
  struct Construct {
    Id merge;
    Id pending_else = 0;
    Id loop_header = 0;
    Id loop_continue = 0;
  };

  Id Expression(const ir::Instruction& instruction, const std::array<Value, 3>& operands) {
    const DType type = instruction.type;
    const uint64_t imm = instruction.imm;
    const Value a = operands[0];
    switch (instruction.op) {
      case Op::kConstant: return module_.Constant(type, imm);
      case Op::kParam: return flavour_.Param(type, static_cast<uint32_t>(imm));
      case Op::kGroupId: return Position(spv::BuiltInWorkgroupId, type, imm);
      case Op::kLocalId: return Position(spv::BuiltInLocalInvocationId, type, imm);
      case Op::kLoad:
        return operands[1].exists() ? LoadIf(operands[1], imm, type, a) : Load(imm, type, a);
      case Op::kLocalLoad:
        return module_.Compute(spv::OpLoad, module_.Type(type),
                               Join({LocalPointer(imm, a)}, Sharing(kTakes)));
      case Op::kFragmentLoad: {
        const auto place = ir::FragmentPlace::Decode(imm);
        return module_.Compute(spv::OpCooperativeMatrixLoadKHR, module_.Type(type),
                               Join({LocalPointer(place.array, a)}, Arrangement(place, kTakes)));
      }
      case Op::kFragmentMulAdd:
        return module_.Compute(spv::OpCooperativeMatrixMulAddKHR, module_.Type(type),
                               {a.id, operands[1].id, operands[2].id});
      case Op::kExtract:
        return module_.Compute(spv::OpCompositeExtract, module_.Type(type),
                               {a.id, static_cast<uint32_t>(imm)});
      case Op::kInsert:
        return module_.Compute(spv::OpCompositeInsert, module_.Type(type),
                               {operands[1].id, a.id, static_cast<uint32_t>(imm)});
      case Op::kAtomic: return Atomic(ir::Atomic::Decode(imm), type, operands);
      case Op::kShuffleXor: return ShuffleXor(a, static_cast<uint32_t>(imm));
      case Op::kVariable: return Variable(a);
      case Op::kGet: return module_.Compute(spv::OpLoad, module_.Type(type), {a.id});
      default: return Arithmetic(module_, flavour_, instruction.op, type, operands);
    }
  }

  void Statement(const ir::Instruction& instruction, const std::array<Value, 3>& operands) {
    const auto [a, b, c] = operands;
    switch (instruction.op) {
      case Op::kStore: Store(instruction.imm, a, b, c); break;
      case Op::kLocalStore:
        module_.Do(spv::OpStore, Join({LocalPointer(instruction.imm, a), b.id}, Sharing(kGives)));
        break;
      case Op::kFragmentStore: {
        const auto place = ir::FragmentPlace::Decode(instruction.imm);
        module_.Do(spv::OpCooperativeMatrixStoreKHR,
                   Join({LocalPointer(place.array, a), b.id}, Arrangement(place, kGives)));
        break;
      }
      case Op::kBarrier: Barrier(); break;
      case Op::kSet: module_.Do(spv::OpStore, {a.id, b.id}); break;
      case Op::kIf: If(a); break;
      case Op::kElse: Else(); break;
      case Op::kEndIf: EndIf(); break;
      case Op::kLoop: Loop(); break;
      case Op::kBreakUnless: BreakUnless(a); break;
      case Op::kEndLoop: EndLoop(); break;
      default: Fail(SW_INTERNAL, "IR op ", static_cast<int>(instruction.op), " has no type");
    }
  }

  Id Position(spv::BuiltIn built_in, DType type, uint64_t axis) {
    const Value position = flavour_.Position(built_in, static_cast<uint32_t>(axis));
    return Arithmetic(module_, flavour_, Op::kConvert, type, {position});
  }

  Id ShuffleXor(Value value, uint32_t bits) {
    module_.Require(spv::CapabilityGroupNonUniformShuffle);
    return module_.Compute(spv::OpGroupNonUniformShuffleXor, module_.Type(value.type),
                           {module_.Uint32(spv::ScopeSubgroup), value.id, module_.Uint32(bits)});
  }

  Id Variable(Value initial) {
    const Id variable = module_.Variable(spv::StorageClassFunction, module_.Type(initial.type));
    module_.Do(spv::OpStore, {variable, initial.id});
    return variable;
  }

  // Fragments need Vulkan's memory model, in which a barrier orders only the accesses that ask.
  Words Sharing(spv::MemoryAccessMask direction) {
    if (!kernel_.fragments.exists()) return {};
    return {direction | spv::MemoryAccessNonPrivatePointerMask,
            module_.Uint32(spv::ScopeWorkgroup)};
  }

  Words Arrangement(const ir::FragmentPlace& place, spv::MemoryAccessMask direction) {
    const auto layout = place.is_column_major ? spv::CooperativeMatrixLayoutColumnMajorKHR
                                              : spv::CooperativeMatrixLayoutRowMajorKHR;
    return Join({module_.Uint32(layout), module_.Uint32(place.pitch)}, Sharing(direction));
  }

  static Words Alignment(DType type) {
    return {spv::MemoryAccessAlignedMask, static_cast<uint32_t>(ItemSize(type))};
  }

  Id Load(size_t binding, DType type, Value index) {
    const Id pointer = flavour_.ElementPointer(binding, type, index);
    return module_.Compute(spv::OpLoad, module_.Type(type), Join({pointer}, Alignment(type)));
  }

  Id LoadIf(Value condition, size_t binding, DType type, Value index) {
    If(condition);
    const Id loaded = Load(binding, type, index);
    const Id loaded_in = block_;
    Else();
    const Id skipped_in = block_;
    EndIf();
    return module_.Compute(spv::OpPhi, module_.Type(type),
                           {loaded, loaded_in, module_.Constant(type, 0), skipped_in});
  }

  void Store(size_t binding, Value index, Value value, Value condition) {
    if (condition.exists()) If(condition);
    const Id pointer = flavour_.ElementPointer(binding, value.type, index);
    module_.Do(spv::OpStore, Join({pointer, value.id}, Alignment(value.type)));
    if (condition.exists()) EndIf();
  }

  Id LocalPointer(size_t number, Value index) {
    const ir::LocalArray& array = kernel_.local_arrays[number];
    return module_.Compute(spv::OpAccessChain,
                           module_.PointerType(StorageOf(array), module_.Type(array.type)),
                           {local_arrays_[number], index.id});
  }

  Id Atomic(ir::Atomic atomic, DType type, const std::array<Value, 3>& operands) {
    const auto [index, value, expected] = operands;
    if (IsFloat(type)) {
      module_.RequireExtension("SPV_EXT_shader_atomic_float_add");
      module_.Require(Bits(type) == 64 ? spv::CapabilityAtomicFloat64AddEXT
                                       : spv::CapabilityAtomicFloat32AddEXT);
    } else if (Bits(type) == 64) {
      module_.Require(spv::CapabilityInt64Atomics);
    }
    const Id pointer = atomic.is_local ? LocalPointer(atomic.array, index)
                                       : flavour_.ElementPointer(atomic.array, type, index);
    const Id scope = module_.Uint32(atomic.is_local ? spv::ScopeWorkgroup : spv::ScopeDevice);
    const Id relaxed = module_.Uint32(spv::MemorySemanticsMaskNone);
    const Words rest = expected.exists() ? Words{relaxed, value.id, expected.id} : Words{value.id};
    return module_.Compute(AtomicOpcode(atomic.kind, type), module_.Type(type),
                           Join({pointer, scope, relaxed}, rest));
  }

  void Barrier() {
    const Id workgroup = module_.Uint32(spv::ScopeWorkgroup);
    const Id semantics = module_.Uint32(
        spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsWorkgroupMemoryMask |
        (barriers_order_bindings_ ? flavour_.BindingMemory() : spv::MemorySemanticsMaskNone));
    module_.Do(spv::OpControlBarrier, {workgroup, workgroup, semantics});
  }

  void StartBlock(Id label) {
    module_.Do(spv::OpLabel, {label});
    block_ = label;
  }

  void JumpAndStartBlock(Id target, Id label) {
    module_.Do(spv::OpBranch, {target});
    StartBlock(label);
  }

  void ContinueIf(Value condition, Id otherwise) {
    const Id next = module_.NewId();
    module_.Do(spv::OpBranchConditional, {condition.id, next, otherwise});
    StartBlock(next);
  }

  void If(Value condition) {
    const Construct selection{.merge = module_.NewId(), .pending_else = module_.NewId()};
    open_.push_back(selection);
    module_.Do(spv::OpSelectionMerge, {selection.merge, spv::SelectionControlMaskNone});
    ContinueIf(condition, selection.pending_else);
  }

  void Else() {
    Construct& selection = open_.back();
    JumpAndStartBlock(selection.merge, std::exchange(selection.pending_else, 0));
  }

  void EndIf() {
    if (open_.back().pending_else != 0) Else();
    JumpAndStartBlock(open_.back().merge, open_.back().merge);
    open_.pop_back();
  }

  void Loop() {
    const Construct loop{
        .merge = module_.NewId(), .loop_header = module_.NewId(), .loop_continue = module_.NewId()};
    open_.push_back(loop);
    JumpAndStartBlock(loop.loop_header, loop.loop_header);
    module_.Do(spv::OpLoopMerge, {loop.merge, loop.loop_continue, spv::LoopControlMaskNone});
    const Id body = module_.NewId();
    JumpAndStartBlock(body, body);
  }

  void BreakUnless(Value condition) { ContinueIf(condition, open_.back().merge); }

  void EndLoop() {
    const Construct loop = open_.back();
    open_.pop_back();
    JumpAndStartBlock(loop.loop_continue, loop.loop_continue);
    JumpAndStartBlock(loop.loop_header, loop.merge);
  }

  const ir::Kernel& kernel_;
  Module& module_;
  Flavour& flavour_;
  bool barriers_order_bindings_;
  Id block_;  // the one being written
  std::vector<Id> local_arrays_;
  std::vector<Construct> open_;
};

}  // namespace

void Translate(const ir::Kernel& kernel, Id entry_block, Module& module, Flavour& flavour) {
  Translator(kernel, entry_block, module, flavour).Run();
}

}  // namespace sw::spirv
