#include "tests/plugins/level_zero/driver/signature.h"

#include <algorithm>
#include <array>
#include <map>
#include <spirv-tools/libspirv.hpp>
#include <spirv/unified1/spirv.hpp>
#include <stdexcept>

namespace sw::test_driver {
namespace {

constexpr size_t kHeaderWords = 5;

// spirv-val has no environment for Level Zero, whose rules derive from those of OpenCL. This is the
// one that goes up to SPIR-V 1.2. It does not know that a device may have 64-bit atomics.
void Validate(std::span<const uint32_t> words) {
  constexpr std::array<uint32_t, 2> kAtomics = {(2 << spv::WordCountShift) | spv::OpCapability,
                                                spv::CapabilityInt64Atomics};
  const bool has_atomics = !std::ranges::search(words, kAtomics).empty();
  const bool is_newer = words.size() > 1 && words[1] > 0x10200;
  spvtools::SpirvTools tools(has_atomics || is_newer ? SPV_ENV_UNIVERSAL_1_4 : SPV_ENV_OPENCL_2_2);
  std::string verdict = "error: invalid SPIR-V";
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { verdict.append(": ").append(message); });
  if (!tools.Validate(words.data(), words.size())) throw std::runtime_error(verdict);
}

}  // namespace

Signature Signature::Read(std::span<const uint32_t> words) {
  Validate(words);
  Signature signature;
  std::map<spv::Id, Parameter> types;
  spv::Id kernel = 0;
  spv::Id function = 0;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const std::span<const uint32_t> operands = words.subspan(at + 1);
    switch (words[at] & spv::OpCodeMask) {
      case spv::OpCapability:
        signature.uses_float64 |= operands[0] == spv::CapabilityFloat64;
        break;
      case spv::OpEntryPoint:
        kernel = operands[1];
        signature.name = reinterpret_cast<const char*>(&operands[2]);
        break;
      case spv::OpExecutionMode:
        if (operands[1] == spv::ExecutionModeLocalSize) {
          signature.group_size = {operands[2], operands[3], operands[4]};
        }
        break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat: types[operands[0]] = {false, operands[1] / 8}; break;
      case spv::OpTypePointer:
        if (operands[1] == spv::StorageClassCrossWorkgroup) types[operands[0]] = {true, 8};
        if (operands[1] == spv::StorageClassUniformConstant) types[operands[0]] = {true, 8};
        if (operands[1] == spv::StorageClassWorkgroup) types[operands[0]] = {false, 0, true};
        break;
      case spv::OpFunction: function = operands[1]; break;
      case spv::OpFunctionParameter:
        if (function != kernel) break;
        if (!types.contains(operands[0])) {
          throw std::runtime_error("error: a parameter is neither a number nor a pointer");
        }
        signature.parameters.push_back(types[operands[0]]);
        break;
      default: break;
    }
  }
  return signature;
}

}  // namespace sw::test_driver
