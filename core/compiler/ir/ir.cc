#include "core/compiler/ir/ir.h"

namespace sw::ir {
namespace {

// Field by field, since the padding within a struct is arbitrary.
template <typename... Fields>
void Append(std::string& bytes, const Fields&... fields) {
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
}

}  // namespace

std::string Serialize(const Kernel& kernel) {
  std::string bytes;
  Append(bytes, kernel.workgroup_size, kernel.constant_bytes, kernel.bindings.size(),
         kernel.local_arrays.size(), kernel.fragments);
  for (const Binding& binding : kernel.bindings) Append(bytes, binding.access, binding.streaming);
  for (const LocalArray& array : kernel.local_arrays) {
    Append(bytes, array.type, array.length, array.is_private);
  }
  for (const Instruction& instruction : kernel.instructions) {
    Append(bytes, instruction.op, instruction.type, instruction.operands, instruction.imm);
  }
  return bytes;
}

}  // namespace sw::ir
