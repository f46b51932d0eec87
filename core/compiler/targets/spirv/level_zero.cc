// The Kernel flavour of SPIR-V, with the calling convention of SW_FORMAT_SPIRV_KERNEL.

#include <spirv/unified1/OpenCL.std.h>

#include "core/base/error.h"
#include "core/compiler/targets/gpu.h"
#include "core/compiler/targets/spirv/translate.h"
#include "core/compiler/targets/target.h"

namespace sw {
namespace spirv {
namespace {

constexpr uint32_t kConstantBytes = 8;  // in each argument

OpenCLLIB::Entrypoints OpenClFunction(ir::Op op) {
  switch (op) {
    case ir::Op::kAbs: return OpenCLLIB::Fabs;
    case ir::Op::kFloor: return OpenCLLIB::Floor;
    case ir::Op::kSqrt: return OpenCLLIB::Sqrt;
    case ir::Op::kFma: return OpenCLLIB::Fma;
    case ir::Op::kExp: return OpenCLLIB::Exp;
    default: Fail(SW_INTERNAL, "OpenCL has no function for IR op ", static_cast<int>(op));
  }
}

class KernelFlavour final : public Flavour {
 public:
  explicit KernelFlavour(const ir::Kernel& kernel) : kernel_(kernel) {}

  std::string Compile() && {
    module_.Require(spv::CapabilityAddresses);
    module_.Require(spv::CapabilityKernel);
    const Id function = DeclareFunction();
    const Id entry_block = module_.NewId();
    module_.Add(Section::kFunctionHead, spv::OpLabel, {entry_block});
    Translate(kernel_, entry_block, module_, *this);
    DeclareEntryPoint(function);
    return module_.Assemble(1, 2);
  }

  Id Param(DType type, uint32_t offset) override {
    Id bits = arguments_[kernel_.bindings.size() + (offset / kConstantBytes)];
    if (offset % kConstantBytes != 0) {
      bits = module_.Compute(spv::OpShiftRightLogical, Wide(),
                             {bits, module_.Constant(DType::kUint64, 32)});
    }
    if (Bits(type) == 32) {
      bits = module_.Compute(spv::OpUConvert, module_.Type(DType::kUint32), {bits});
    }
    return IsFloat(type) ? module_.Compute(spv::OpBitcast, module_.Type(type), {bits}) : bits;
  }

  Value Position(spv::BuiltIn built_in, uint32_t axis) override {
    const Id vector = module_.Type(spv::OpTypeVector, {Wide(), 3});
    Id& variable = built_ins_[built_in];
    if (variable == 0) variable = DeclareBuiltIn(built_in, vector);
    const Id position = module_.Compute(spv::OpLoad, vector, {variable});
    return {module_.Compute(spv::OpCompositeExtract, Wide(), {position, axis}), DType::kUint64};
  }

  Id ElementPointer(size_t binding, DType type, Value index) override {
    const Id pointer = GlobalPointer(type);
    Id first = arguments_[binding];
    if (Bits(type) != 8) first = module_.Compute(spv::OpBitcast, pointer, {first});
    const Id wide_index =
        Bits(index.type) == 64 ? index.id : module_.Compute(spv::OpSConvert, Wide(), {index.id});
    return module_.Compute(spv::OpInBoundsPtrAccessChain, pointer, {first, wide_index});
  }

  // SPIR-V does not need this, but Clang always emits it. Without it, the vectoriser of Intel's CPU
  // runtime loses the stores that fill an array with zeros.
  void StartLifetime(Id variable) override { module_.Do(spv::OpLifetimeStart, {variable, 0}); }

  spv::MemorySemanticsMask BindingMemory() const override {
    return spv::MemorySemanticsCrossWorkgroupMemoryMask;
  }

  Id FloatFunction(ir::Op op, DType type, const Words& operands) override {
    return module_.ComputeExtended("OpenCL.std", OpenClFunction(op), module_.Type(type), operands);
  }

  // The execution mode ContractionOff does this for the whole kernel.
  void KeepExact(Id /*result*/) override {}

 private:
  Id Wide() { return module_.Type(DType::kUint64); }

  Id GlobalPointer(DType type) {
    return module_.PointerType(spv::StorageClassCrossWorkgroup, module_.Type(type));
  }

  // Bindings are untyped, so they arrive as pointers to bytes, which promise no alignment.
  Id DeclareFunction() {
    Words types;
    for (size_t i = 0; i < kernel_.bindings.size(); ++i) {
      types.push_back(GlobalPointer(DType::kUint8));
    }
    types.insert(types.end(), kernel_.constant_bytes / kConstantBytes, Wide());

    const Id function = module_.NewId();
    const Id void_type = module_.Type(spv::OpTypeVoid);
    module_.Add(Section::kFunctionHead, spv::OpFunction,
                {void_type, function, spv::FunctionControlMaskNone,
                 module_.Type(spv::OpTypeFunction, Join({void_type}, types))});
    for (const Id type : types) {
      arguments_.push_back(module_.NewId());
      module_.Add(Section::kFunctionHead, spv::OpFunctionParameter, {type, arguments_.back()});
    }
    return function;
  }

  // SPIR-V needs only the first decoration. With the others the variable is as LLVM's translator
  // writes it, which is the form that drivers meet every day.
  Id DeclareBuiltIn(spv::BuiltIn built_in, Id type) {
    const char* name = built_in == spv::BuiltInWorkgroupId ? "__spirv_BuiltInWorkgroupId"
                                                           : "__spirv_BuiltInLocalInvocationId";
    const Id variable = module_.Variable(spv::StorageClassInput, type);
    module_.Decorate(variable, spv::DecorationBuiltIn, {built_in});
    module_.Decorate(variable, spv::DecorationConstant);
    module_.Require(spv::CapabilityLinkage);
    module_.Decorate(variable, spv::DecorationLinkageAttributes,
                     Join(Literal(name), {spv::LinkageTypeImport}));
    return variable;
  }

  void DeclareEntryPoint(Id function) {
    module_.Add(Section::kEntryPoint, spv::OpMemoryModel,
                {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
    // Before SPIR-V 1.4 an entry point lists its inputs only.
    Words entry_point = Join({spv::ExecutionModelKernel, function}, Literal(kEntryPoint));
    for (const auto& [built_in, variable] : built_ins_) entry_point.push_back(variable);
    module_.Add(Section::kEntryPoint, spv::OpEntryPoint, entry_point);
    const auto [x, y, z] = kernel_.workgroup_size;
    module_.Add(Section::kEntryPoint, spv::OpExecutionMode,
                {function, spv::ExecutionModeLocalSize, x, y, z});
    module_.Add(Section::kEntryPoint, spv::OpExecutionMode,
                {function, spv::ExecutionModeContractionOff});
  }

  const ir::Kernel& kernel_;
  Module module_;
  Words arguments_;
  std::map<spv::BuiltIn, Id> built_ins_;  // declared when first used
};

}  // namespace
}  // namespace spirv

TargetCode CompileForLevelZero(const ir::Kernel& kernel, const TargetFeatures& features) {
  const ir::Kernel lowered = LowerForGpu(kernel, features);
  return {.bytes = spirv::KernelFlavour(lowered).Compile()};
}

}  // namespace sw
