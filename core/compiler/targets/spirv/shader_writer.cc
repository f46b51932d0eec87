#include "core/compiler/targets/spirv/shader_writer.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <utility>

#include "core/compiler/targets/target.h"

namespace sw::spirv {

Number Number::TakeDigit(Number base) {
  const Number rest = Apply(spv::OpUDiv, base);
  return std::exchange(*this, rest) - (rest * base);
}

Number Min(Number a, Number b) {
  return {a.module, a.module->ComputeExtended("GLSL.std.450", GLSLstd450UMin,
                                              a.module->Type(DType::kUint32), {a.id, b.id})};
}

Number Select(Id condition, Number a, Number b) {
  return {a.module, a.module->Compute(spv::OpSelect, a.module->Type(DType::kUint32),
                                      {condition, a.id, b.id})};
}

ShaderWriter::ShaderWriter(uint32_t binding_count, uint32_t constant_bytes)
    : binding_count_(binding_count), function_(module_.NewId()) {
  module_.Require(spv::CapabilityShader);
  module_.Require(spv::CapabilityPhysicalStorageBufferAddresses);
  module_.Require(spv::CapabilityVulkanMemoryModel);
  const Id void_type = module_.Type(spv::OpTypeVoid);
  module_.Add(Section::kFunctionHead, spv::OpFunction,
              {void_type, function_, spv::FunctionControlMaskNone,
               module_.Type(spv::OpTypeFunction, {void_type})});
  module_.Add(Section::kFunctionHead, spv::OpLabel, {module_.NewId()});

  const Id count = module_.Uint32((2 * binding_count) + (constant_bytes / 4));
  const Id words = module_.NewType(spv::OpTypeArray, {module_.Type(DType::kUint32), count});
  module_.Decorate(words, spv::DecorationArrayStride, {4});
  arguments_ = module_.Variable(spv::StorageClassPushConstant, NewBlock(words));
}

Number ShaderWriter::Position(spv::BuiltIn built_in) {
  const Id word = module_.Type(DType::kUint32);
  const Id vector = module_.Type(spv::OpTypeVector, {word, 3});
  const Id variable = module_.Variable(spv::StorageClassInput, vector);
  module_.Decorate(variable, spv::DecorationBuiltIn, {built_in});
  const Id position = module_.Compute(spv::OpLoad, vector, {variable});
  return {&module_, module_.Compute(spv::OpCompositeExtract, word, {position, 0})};
}

Id ShaderWriter::Address(uint32_t binding) {
  const Id pair = module_.Type(spv::OpTypeVector, {module_.Type(DType::kUint32), 2});
  const size_t low = size_t{2} * binding;
  const Id words =
      module_.Compute(spv::OpCompositeConstruct, pair, {Argument(low).id, Argument(low + 1).id});
  return module_.Compute(spv::OpBitcast, module_.Type(DType::kUint64), {words});
}

Id ShaderWriter::Advance(Id address, Number count, Number bytes_each) {
  const Id wide = module_.Type(DType::kUint64);
  const Id bytes = module_.Compute(spv::OpIMul, wide, {Widen(count), Widen(bytes_each)});
  return module_.Compute(spv::OpIAdd, wide, {address, bytes});
}

Id ShaderWriter::Pointer(Id address, Id element, uint32_t element_bytes, bool is_read_only) {
  constexpr spv::StorageClass kDeviceMemory = spv::StorageClassPhysicalStorageBuffer;
  Id& block = array_blocks_[{element, is_read_only}];
  if (block == 0) {
    const Id array = module_.NewType(spv::OpTypeRuntimeArray, {element});
    module_.Decorate(array, spv::DecorationArrayStride, {element_bytes});
    block = NewBlock(array);
    if (is_read_only) {
      module_.Add(Section::kDecorations, spv::OpMemberDecorate,
                  {block, 0, spv::DecorationNonWritable});
    }
  }
  const Id pointer =
      module_.Compute(spv::OpConvertUToPtr, module_.PointerType(kDeviceMemory, block), {address});
  return module_.Compute(spv::OpAccessChain, module_.PointerType(kDeviceMemory, element),
                         {pointer, module_.Uint32(0), module_.Uint32(0)});
}

void ShaderWriter::Barrier() {
  const Id workgroup = module_.Uint32(spv::ScopeWorkgroup);
  const Id semantics = module_.Uint32(spv::MemorySemanticsAcquireReleaseMask |
                                      spv::MemorySemanticsWorkgroupMemoryMask);
  module_.Do(spv::OpControlBarrier, {workgroup, workgroup, semantics});
}

void ShaderWriter::Repeat(Number count, const std::function<void(Number)>& body) {
  const Id word = module_.Type(DType::kUint32);
  const Id counter = module_.Variable(spv::StorageClassFunction, word);
  const Id header = module_.NewId();
  const Id first = module_.NewId();
  const Id next = module_.NewId();
  const Id merge = module_.NewId();
  module_.Do(spv::OpStore, {counter, module_.Uint32(0)});
  JumpAndStartBlock(header, header);
  const Number turn{&module_, module_.Compute(spv::OpLoad, word, {counter})};
  const Id goes_on = turn < count;
  module_.Do(spv::OpLoopMerge, {merge, next, spv::LoopControlMaskNone});
  module_.Do(spv::OpBranchConditional, {goes_on, first, merge});
  module_.Do(spv::OpLabel, {first});
  body(turn);
  JumpAndStartBlock(next, next);
  module_.Do(spv::OpStore, {counter, (turn + 1).id});
  JumpAndStartBlock(header, merge);
}

void ShaderWriter::If(Id condition, const std::function<void()>& then,
                      const std::function<void()>& otherwise) {
  const Id first = module_.NewId();
  const Id second = module_.NewId();
  const Id merge = module_.NewId();
  module_.Do(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
  module_.Do(spv::OpBranchConditional, {condition, first, second});
  module_.Do(spv::OpLabel, {first});
  then();
  JumpAndStartBlock(merge, second);
  otherwise();
  JumpAndStartBlock(merge, merge);
}

std::string ShaderWriter::Finish(uint32_t group_size) && {
  module_.Do(spv::OpReturn);
  module_.Do(spv::OpFunctionEnd);
  module_.Add(Section::kEntryPoint, spv::OpMemoryModel,
              {spv::AddressingModelPhysicalStorageBuffer64, spv::MemoryModelVulkan});
  module_.Add(Section::kEntryPoint, spv::OpEntryPoint,
              Join(Join({spv::ExecutionModelGLCompute, function_}, Literal(kEntryPoint)),
                   module_.global_variables()));
  module_.Add(Section::kEntryPoint, spv::OpExecutionMode,
              {function_, spv::ExecutionModeLocalSize, group_size, 1, 1});
  return module_.Assemble(1, 5);
}

Number ShaderWriter::Argument(size_t word) {
  const Id type = module_.Type(DType::kUint32);
  const Id pointer =
      module_.Compute(spv::OpAccessChain, module_.PointerType(spv::StorageClassPushConstant, type),
                      {arguments_, module_.Uint32(0), module_.Uint32(static_cast<uint32_t>(word))});
  return {&module_, module_.Compute(spv::OpLoad, type, {pointer})};
}

Id ShaderWriter::NewBlock(Id member) {
  const Id block = module_.NewType(spv::OpTypeStruct, {member});
  module_.Decorate(block, spv::DecorationBlock);
  module_.Add(Section::kDecorations, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
  return block;
}

Id ShaderWriter::Widen(Number number) {
  return module_.Compute(spv::OpUConvert, module_.Type(DType::kUint64), {number.id});
}

void ShaderWriter::JumpAndStartBlock(Id target, Id label) {
  module_.Do(spv::OpBranch, {target});
  module_.Do(spv::OpLabel, {label});
}

}  // namespace sw::spirv
