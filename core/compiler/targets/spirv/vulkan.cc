// The Shader flavour of SPIR-V, with the calling convention of SW_FORMAT_SPIRV_VULKAN.

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/compiler/targets/gpu.h"
#include "core/compiler/targets/spirv/subgroups.h"
#include "core/compiler/targets/spirv/translate.h"
#include "core/compiler/targets/target.h"

namespace sw {
namespace spirv {
namespace {

constexpr uint32_t kAddressBytes = 8;
constexpr uint32_t kWordBytes = 4;
constexpr spv::StorageClass kDeviceMemory = spv::StorageClassPhysicalStorageBuffer;

struct FloatMode {
  spv::Capability capability;
  spv::ExecutionMode mode;
};
constexpr FloatMode kKeepSpecials = {spv::CapabilitySignedZeroInfNanPreserve,
                                     spv::ExecutionModeSignedZeroInfNanPreserve};
constexpr FloatMode kKeepSubnormals = {spv::CapabilityDenormPreserve,
                                       spv::ExecutionModeDenormPreserve};
constexpr FloatMode kRoundToEven = {spv::CapabilityRoundingModeRTE,
                                    spv::ExecutionModeRoundingModeRTE};

GLSLstd450 GlslFunction(ir::Op op) {
  switch (op) {
    case ir::Op::kAbs: return GLSLstd450FAbs;
    case ir::Op::kFloor: return GLSLstd450Floor;
    case ir::Op::kSqrt: return GLSLstd450Sqrt;
    case ir::Op::kFma: return GLSLstd450Fma;
    case ir::Op::kExp: return GLSLstd450Exp;
    default: Fail(SW_INTERNAL, "GLSL has no function for IR op ", static_cast<int>(op));
  }
}

// What other work-items may do to the elements of a binding.
enum class Use : uint8_t { kReadOnly, kWritable, kSharedAcrossBarriers };

Use UseOf(const ir::Kernel& kernel, size_t binding) {
  if ((kernel.bindings[binding].access & SW_ACCESS_WRITE) == 0) return Use::kReadOnly;
  return BarriersOrder(kernel, binding) ? Use::kSharedAcrossBarriers : Use::kWritable;
}

class Shader final : public Flavour {
 public:
  Shader(const ir::Kernel& kernel, const TargetFeatures& features)
      : kernel_(kernel), features_(features) {
    for (size_t i = 0; i < kernel.bindings.size(); ++i) uses_.push_back(UseOf(kernel, i));
  }

  std::string Compile() && {
    module_.Require(spv::CapabilityShader);
    module_.Require(spv::CapabilityPhysicalStorageBufferAddresses);
    const Id function = module_.NewId();
    const Id entry_block = module_.NewId();
    const Id void_type = module_.Type(spv::OpTypeVoid);
    module_.Add(Section::kFunctionHead, spv::OpFunction,
                {void_type, function, spv::FunctionControlMaskNone,
                 module_.Type(spv::OpTypeFunction, {void_type})});
    module_.Add(Section::kFunctionHead, spv::OpLabel, {entry_block});
    if (kernel_.fragments.exists()) module_.UseFragments(kernel_.fragments);
    if (kernel_.fragments.exists() || Has(ir::Op::kShuffleXor)) {
      number_by_subgroups_ = NumberBySubgroups(module_, features_.shuffle_width);
    }
    Translate(kernel_, entry_block, module_, *this);
    DeclareEntryPoint(function);
    return module_.Assemble(1, 5);
  }

  Id Param(DType type, uint32_t offset) override {
    return Argument(type, ConstantsOffset() + offset);
  }

  Value Position(spv::BuiltIn built_in, uint32_t axis) override {
    if (built_in == spv::BuiltInLocalInvocationId && axis == 0 && number_by_subgroups_ != 0) {
      return {number_by_subgroups_, DType::kUint32};
    }
    const Id vector = module_.Type(spv::OpTypeVector, {Word(), 3});
    Id& variable = built_ins_[built_in];
    if (variable == 0) {
      variable = module_.Variable(spv::StorageClassInput, vector);
      module_.Decorate(variable, spv::DecorationBuiltIn, {built_in});
    }
    return {Part(module_.Compute(spv::OpLoad, vector, {variable}), axis), DType::kUint32};
  }

  // The address is computed as an integer, because a driver may compute an access chain's byte
  // offset in 32 bits, which wraps at 4 GiB.
  Id ElementPointer(size_t binding, DType type, Value index) override {
    if (Bits(type) == 8) module_.Require(spv::CapabilityStorageBuffer8BitAccess);
    if (Bits(type) == 16) module_.Require(spv::CapabilityStorageBuffer16BitAccess);
    const Id block_pointer = module_.PointerType(kDeviceMemory, ElementBlock(type, uses_[binding]));
    const uint32_t base = static_cast<uint32_t>(binding) * kAddressBytes;
    const Id block =
        features_.int64 || Bits(index.type) == 64
            ? module_.Compute(spv::OpConvertUToPtr, block_pointer, {Address(base, type, index)})
            : module_.Compute(spv::OpBitcast, block_pointer, {AddressInWords(base, type, index)});
    return module_.Compute(spv::OpAccessChain,
                           module_.PointerType(kDeviceMemory, module_.Type(type)),
                           {block, module_.Uint32(0)});
  }

  // Shaders have no instruction for this.
  void StartLifetime(Id /*variable*/) override {}

  spv::MemorySemanticsMask BindingMemory() const override {
    return spv::MemorySemanticsUniformMemoryMask;
  }

  Id FloatFunction(ir::Op op, DType type, const Words& operands) override {
    return module_.ComputeExtended("GLSL.std.450", GlslFunction(op), module_.Type(type), operands);
  }

  void KeepExact(Id result) override { module_.Decorate(result, spv::DecorationNoContraction); }

 private:
  bool Has(ir::Op op) const {
    return std::ranges::count(kernel_.instructions, op, &ir::Instruction::op) > 0;
  }

  Id Word() { return module_.Type(DType::kUint32); }

  Id Part(Id words, uint32_t index) {
    return module_.Compute(spv::OpCompositeExtract, Word(), {words, index});
  }

  Id WordPair(Id low, Id high) {
    return module_.Compute(spv::OpCompositeConstruct, module_.Type(spv::OpTypeVector, {Word(), 2}),
                           {low, high});
  }

  Id NewBlock(Id member) {
    const Id block = module_.NewType(spv::OpTypeStruct, {member});
    module_.Decorate(block, spv::DecorationBlock);
    module_.Add(Section::kDecorations, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
    return block;
  }

  // A struct of one element, since only a member can be marked as read-only or coherent.
  Id ElementBlock(DType type, Use use) {
    Id& block = element_blocks_[{type, use}];
    if (block != 0) return block;
    block = NewBlock(module_.Type(type));
    if (use != Use::kWritable) {
      const spv::Decoration mark =
          use == Use::kReadOnly ? spv::DecorationNonWritable : spv::DecorationCoherent;
      module_.Add(Section::kDecorations, spv::OpMemberDecorate, {block, 0, mark});
    }
    return block;
  }

  uint32_t ConstantsOffset() const {
    return static_cast<uint32_t>(kernel_.bindings.size()) * kAddressBytes;
  }

  // The push constants are declared as plain words, so that any offset can be read as any type.
  Id ArgumentWord(uint32_t offset) {
    if (arguments_ == 0) {
      const uint32_t count = (ConstantsOffset() + kernel_.constant_bytes) / kWordBytes;
      const Id words = module_.NewType(spv::OpTypeArray, {Word(), module_.Uint32(count)});
      module_.Decorate(words, spv::DecorationArrayStride, {kWordBytes});
      arguments_ = module_.Variable(spv::StorageClassPushConstant, NewBlock(words));
    }
    const Id pointer = module_.Compute(
        spv::OpAccessChain, module_.PointerType(spv::StorageClassPushConstant, Word()),
        {arguments_, module_.Uint32(0), module_.Uint32(offset / kWordBytes)});
    return module_.Compute(spv::OpLoad, Word(), {pointer});
  }

  Id Argument(DType type, uint32_t offset) {
    Id bits = ArgumentWord(offset);
    if (module_.Type(type) == Word()) return bits;
    if (Bits(type) == 64) bits = WordPair(bits, ArgumentWord(offset + kWordBytes));
    return module_.Compute(spv::OpBitcast, module_.Type(type), {bits});
  }

  // The address of an element, given the offset of its binding's address among the arguments.
  Id Address(uint32_t base, DType type, Value index) {
    const Id wide = module_.Type(DType::kInt64);
    const Id wide_index =
        Bits(index.type) == 64 ? index.id : module_.Compute(spv::OpSConvert, wide, {index.id});
    const Id bytes = module_.Compute(spv::OpIMul, wide,
                                     {wide_index, module_.Constant(DType::kInt64, ItemSize(type))});
    return module_.Compute(spv::OpIAdd, wide, {Argument(DType::kInt64, base), bytes});
  }

  // The same without 64-bit integers.
  Id AddressInWords(uint32_t base, DType type, Value index) {
    const Id two_words = module_.Type(spv::OpTypeStruct, {Word(), Word()});
    const Id bytes =
        module_.Compute(spv::OpSMulExtended, two_words, {index.id, module_.Uint32(ItemSize(type))});
    const Id low_and_carry =
        module_.Compute(spv::OpIAddCarry, two_words, {ArgumentWord(base), Part(bytes, 0)});
    Id high =
        module_.Compute(spv::OpIAdd, Word(), {ArgumentWord(base + kWordBytes), Part(bytes, 1)});
    high = module_.Compute(spv::OpIAdd, Word(), {high, Part(low_and_carry, 1)});
    return WordPair(Part(low_and_carry, 0), high);
  }

  void DeclareEntryPoint(Id function) {
    module_.Add(Section::kEntryPoint, spv::OpMemoryModel,
                {spv::AddressingModelPhysicalStorageBuffer64,
                 kernel_.fragments.exists() ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450});
    module_.Add(Section::kEntryPoint, spv::OpEntryPoint,
                Join(Join({spv::ExecutionModelGLCompute, function}, Literal(kEntryPoint)),
                     module_.global_variables()));
    const auto [x, y, z] = kernel_.workgroup_size;
    module_.Add(Section::kEntryPoint, spv::OpExecutionMode,
                {function, spv::ExecutionModeLocalSize, x, y, z});
    for (const int bits : {32, 64}) {
      if (!module_.HasFloatType(bits)) continue;
      if (features_.float_controls) SetFloatMode(function, kKeepSpecials, bits);
      if (features_.denorm_preserve) SetFloatMode(function, kKeepSubnormals, bits);
    }
    if (!Has(ir::Op::kDecodeHalf) && !Has(ir::Op::kEncodeHalf)) return;
    for (const FloatMode& mode : {kKeepSpecials, kKeepSubnormals, kRoundToEven}) {
      SetFloatMode(function, mode, 16);
    }
  }

  void SetFloatMode(Id function, const FloatMode& mode, uint32_t bits) {
    module_.Require(mode.capability);
    module_.Add(Section::kEntryPoint, spv::OpExecutionMode, {function, mode.mode, bits});
  }

  const ir::Kernel& kernel_;
  TargetFeatures features_;
  std::vector<Use> uses_;  // of each binding
  Module module_;
  Id number_by_subgroups_ = 0;  // of a kernel that shuffles
  // These are declared when first used.
  Id arguments_ = 0;
  std::map<spv::BuiltIn, Id> built_ins_;
  std::map<std::pair<DType, Use>, Id> element_blocks_;
};

}  // namespace
}  // namespace spirv

TargetCode CompileForVulkan(const ir::Kernel& kernel, const TargetFeatures& features) {
  const ir::Kernel lowered = LowerForGpu(kernel, features);
  return {.bytes = spirv::Shader(lowered, features).Compile()};
}

}  // namespace sw
