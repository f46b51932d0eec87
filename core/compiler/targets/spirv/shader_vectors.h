// Helpers for 16-byte vectors in a shader that is written without the IR: packing 16-bit floats
// into them, and keeping an array of them in local memory.
#pragma once

#include "core/compiler/targets/spirv/shader_writer.h"

namespace sw::spirv {

inline constexpr uint32_t kVectorBytes = 16;
inline constexpr uint32_t kVectorWords = 4;

Id VectorType(Module& module);
// Packs eight 16-bit elements into a vector. It calls `element` for each in order.
Id PackHalves(Module& module, const std::function<Number(uint32_t)>& element);
// From the bits of a float32 to those of a float16 or bfloat16, as kEncodeHalf does in the IR.
// Vulkan's own conversions may round towards zero.
Number RoundToHalf(Number bits, DType dtype);

// An array of vectors in local memory. Slots (indexes) and pitches count vectors.
class LocalVectors {
 public:
  LocalVectors(Module& module, uint32_t bytes);

  Id Load(Number slot);
  void Store(Number slot, Id vector);
  Id LoadMatrix(Id type, Number slot, spv::CooperativeMatrixLayout layout, uint32_t pitch);
  void StoreMatrix(Number slot, Id matrix, spv::CooperativeMatrixLayout layout, uint32_t pitch);

 private:
  Id Pointer(Number slot);
  // The memory operands that make an access available to other work-items, or theirs visible.
  Words Shared(spv::MemoryAccessMask direction);

  Module& module_;
  const Id array_;
};

}  // namespace sw::spirv
