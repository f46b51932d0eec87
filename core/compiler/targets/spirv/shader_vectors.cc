#include "core/compiler/targets/spirv/shader_vectors.h"

#include <bit>
#include <limits>

namespace sw::spirv {

Id VectorType(Module& module) {
  return module.Type(spv::OpTypeVector, {module.Type(DType::kUint32), kVectorWords});
}

Id PackHalves(Module& module, const std::function<Number(uint32_t)>& element) {
  Words words(kVectorWords);
  for (uint32_t i = 0; i < kVectorWords; ++i) {
    const Number low = element(2 * i);
    words[i] = (low | (element((2 * i) + 1) << 16)).id;
  }
  return module.Compute(spv::OpCompositeConstruct, VectorType(module), words);
}

Number RoundToHalf(Number bits, DType dtype) {
  const auto at = [&](float number) { return bits.Like(std::bit_cast<uint32_t>(number)); };
  const auto shortened = [](Number number, uint32_t count) {
    return (number + ((1 << (count - 1)) - 1) + ((number >> count) & 1)) >> count;
  };
  const Number magnitude = bits & 0x7FFF'FFFF;
  const Number sign = (bits >> 16) & 0x8000;
  const Id is_nan = at(std::numeric_limits<float>::infinity()) < magnitude;
  if (dtype == DType::kBfloat16) {
    return Select(is_nan, bits.Like(0x7FC0), shortened(magnitude, 16)) | sign;
  }
  Module& module = *bits.module;
  const Id float_type = module.Type(DType::kFloat32);
  const Id sum = module.Compute(spv::OpFAdd, float_type,
                                {module.Compute(spv::OpBitcast, float_type, {magnitude.id}),
                                 module.Constant(DType::kFloat32, std::bit_cast<uint32_t>(0.5F))});
  const Number subnormal =
      Number{&module, module.Compute(spv::OpBitcast, module.Type(DType::kUint32), {sum})} -
      at(0.5F);
  const Number normal = Min(shortened(magnitude - (112U << 23), 13), bits.Like(0x7C00));
  return Select(is_nan, bits.Like(0x7E00), Select(magnitude < at(0x1p-14F), subnormal, normal)) |
         sign;
}

LocalVectors::LocalVectors(Module& module, uint32_t bytes)
    : module_(module),
      array_(module.Variable(
          spv::StorageClassWorkgroup,
          module.Type(spv::OpTypeArray,
                      {VectorType(module), module.Uint32(bytes / kVectorBytes)}))) {}

Id LocalVectors::Load(Number slot) {
  const Words operands = {Pointer(slot)};
  return module_.Compute(spv::OpLoad, VectorType(module_),
                         Join(operands, Shared(spv::MemoryAccessMakePointerVisibleMask)));
}

void LocalVectors::Store(Number slot, Id vector) {
  const Words operands = {Pointer(slot), vector};
  module_.Do(spv::OpStore, Join(operands, Shared(spv::MemoryAccessMakePointerAvailableMask)));
}

Id LocalVectors::LoadMatrix(Id type, Number slot, spv::CooperativeMatrixLayout layout,
                            uint32_t pitch) {
  const Words operands = {Pointer(slot), module_.Uint32(layout), module_.Uint32(pitch)};
  return module_.Compute(spv::OpCooperativeMatrixLoadKHR, type,
                         Join(operands, Shared(spv::MemoryAccessMakePointerVisibleMask)));
}

void LocalVectors::StoreMatrix(Number slot, Id matrix, spv::CooperativeMatrixLayout layout,
                               uint32_t pitch) {
  const Words operands = {Pointer(slot), matrix, module_.Uint32(layout), module_.Uint32(pitch)};
  module_.Do(spv::OpCooperativeMatrixStoreKHR,
             Join(operands, Shared(spv::MemoryAccessMakePointerAvailableMask)));
}

Id LocalVectors::Pointer(Number slot) {
  return module_.Compute(spv::OpAccessChain,
                         module_.PointerType(spv::StorageClassWorkgroup, VectorType(module_)),
                         {array_, slot.id});
}

Words LocalVectors::Shared(spv::MemoryAccessMask direction) {
  return {direction | spv::MemoryAccessNonPrivatePointerMask, module_.Uint32(spv::ScopeWorkgroup)};
}

}  // namespace sw::spirv
