#include "level_zero/copy_kernels.h"

#include <algorithm>
#include <bit>
#include <spirv/unified1/spirv.hpp>
#include <vector>

#include "level_zero/memory.h"

namespace sw::level_zero {
namespace {

constexpr uint32_t kGroupSize = 64;
constexpr uint64_t kMostWordsInLaunch = uint64_t{1} << 30;

// The ids of the module below.
// clang-format off
enum Id : uint8_t {
  kVoid = 1, kBool, kUlong, kUlong3, kUlong3Pointer, kScalar, kVector, kWordPointer, kSignature,
  kGlobalId, kFunction, kSource, kTarget, kCount, kEntry, kIds, kIndex, kIsWithin, kBody, kFrom,
  kTo, kValue, kEnd, kIdBound
};
// clang-format on

// SPIR-V for this OpenCL C, where a word is a uchar, a uint or a uint4:
//
//   kernel void cp(global word* source, global word* target, ulong count) {
//     size_t i = get_global_id(0);
//     if (i < count) target[i] = source[i];
//   }
std::vector<uint32_t> WriteCopyKernel(uint32_t word_bytes) {
  std::vector<uint32_t> words = {spv::MagicNumber, 0x10200, 0, kIdBound, 0};
  const auto add = [&](spv::Op op, auto... operands) {
    const auto length = static_cast<uint32_t>(1 + sizeof...(operands));
    words.insert(words.end(),
                 {(length << spv::WordCountShift) | op, static_cast<uint32_t>(operands)...});
  };
  const Id word = word_bytes == 16 ? kVector : kScalar;
  for (const spv::Capability capability : {spv::CapabilityAddresses, spv::CapabilityKernel,
                                           spv::CapabilityInt64, spv::CapabilityInt8}) {
    add(spv::OpCapability, capability);
  }
  add(spv::OpMemoryModel, spv::AddressingModelPhysical64, spv::MemoryModelOpenCL);
  add(spv::OpEntryPoint, spv::ExecutionModelKernel, kFunction, 'c' | ('p' << 8), kGlobalId);
  add(spv::OpDecorate, kGlobalId, spv::DecorationBuiltIn, spv::BuiltInGlobalInvocationId);
  add(spv::OpTypeVoid, kVoid);
  add(spv::OpTypeBool, kBool);
  add(spv::OpTypeInt, kUlong, 64, 0);
  add(spv::OpTypeVector, kUlong3, kUlong, 3);
  add(spv::OpTypePointer, kUlong3Pointer, spv::StorageClassInput, kUlong3);
  add(spv::OpTypeInt, kScalar, word_bytes == 1 ? 8 : 32, 0);
  add(spv::OpTypeVector, kVector, kScalar, 4);
  add(spv::OpTypePointer, kWordPointer, spv::StorageClassCrossWorkgroup, word);
  add(spv::OpTypeFunction, kSignature, kVoid, kWordPointer, kWordPointer, kUlong);
  add(spv::OpVariable, kUlong3Pointer, kGlobalId, spv::StorageClassInput);

  add(spv::OpFunction, kVoid, kFunction, spv::FunctionControlMaskNone, kSignature);
  add(spv::OpFunctionParameter, kWordPointer, kSource);
  add(spv::OpFunctionParameter, kWordPointer, kTarget);
  add(spv::OpFunctionParameter, kUlong, kCount);
  add(spv::OpLabel, kEntry);
  add(spv::OpLoad, kUlong3, kIds, kGlobalId);
  add(spv::OpCompositeExtract, kUlong, kIndex, kIds, 0);
  add(spv::OpULessThan, kBool, kIsWithin, kIndex, kCount);
  add(spv::OpBranchConditional, kIsWithin, kBody, kEnd);
  add(spv::OpLabel, kBody);
  add(spv::OpInBoundsPtrAccessChain, kWordPointer, kFrom, kSource, kIndex);
  add(spv::OpInBoundsPtrAccessChain, kWordPointer, kTo, kTarget, kIndex);
  add(spv::OpLoad, word, kValue, kFrom, spv::MemoryAccessAlignedMask, word_bytes);
  add(spv::OpStore, kTo, kValue, spv::MemoryAccessAlignedMask, word_bytes);
  add(spv::OpBranch, kEnd);
  add(spv::OpLabel, kEnd);
  add(spv::OpReturn);
  add(spv::OpFunctionEnd);
  return words;
}

// The widest word that suits both addresses, which are aligned to 16 bytes but for their offsets.
uint64_t WordBytes(const sw_copy_command& copy) {
  for (const uint64_t bytes : {16, 4}) {
    const bool is_aligned = (copy.source_offset | copy.target_offset) % bytes == 0;
    if (is_aligned && copy.length >= bytes) return bytes;
  }
  return 1;
}

}  // namespace

bool CopyKernels::AreNeededFor(const sw_copy_command& copy) {
  return std::max(Memory::Of(copy.source).allocation_bytes(),
                  Memory::Of(copy.target).allocation_bytes()) >= kFourGib;
}

void CopyKernels::Append(ze_command_list_handle_t list, sw_copy_command copy) {
  while (copy.length != 0) {
    const uint64_t word_bytes = WordBytes(copy);
    const uint64_t count = std::min(copy.length / word_bytes, kMostWordsInLaunch);
    const uint64_t bytes = count * word_bytes;
    const std::array<sw_binding, 2> bindings = {
        {{copy.source, copy.source_offset, bytes, SW_ACCESS_READ},
         {copy.target, copy.target_offset, bytes, SW_ACCESS_WRITE}}};
    const auto groups = static_cast<uint32_t>((count + kGroupSize - 1) / kGroupSize);
    KernelFor(word_bytes)
        .AppendLaunch(
            list,
            {.workgroup_count = {groups, 1, 1}, .bindings = bindings.data(), .constants = &count});
    copy.source_offset += bytes;
    copy.target_offset += bytes;
    copy.length -= bytes;
  }
}

Executable& CopyKernels::KernelFor(uint64_t word_bytes) {
  std::unique_ptr<Executable>& kernel = kernels_[std::countr_zero(word_bytes) / 2];
  if (kernel) return *kernel;
  const std::vector<uint32_t> code = WriteCopyKernel(static_cast<uint32_t>(word_bytes));
  const sw_executable_source source = {.struct_size = sizeof source,
                                       .workgroup_size = {kGroupSize, 1, 1},
                                       .binding_count = 2,
                                       .constant_bytes = sizeof(uint64_t),
                                       .format = SW_FORMAT_SPIRV_KERNEL,
                                       .entry_point = "cp",
                                       .code = code.data(),
                                       .code_size = code.size() * sizeof(uint32_t)};
  kernel = std::make_unique<Executable>(device_, source);
  return *kernel;
}

}  // namespace sw::level_zero
