// Writes a small shader directly, without the IR. It has the format SW_FORMAT_SPIRV_VULKAN and uses
// Vulkan's memory model.
#pragma once

#include <functional>

#include "core/compiler/targets/spirv/module.h"

namespace sw::spirv {

// A uint32 in the shader, so that index arithmetic can be written with operators.
struct Number {
  Module* module = nullptr;
  Id id = 0;

  Number Apply(spv::Op op, Number other) const {
    return {module, module->Compute(op, module->Type(DType::kUint32), {id, other.id})};
  }
  Number Like(uint32_t constant) const { return {module, module->Uint32(constant)}; }
  Number operator+(Number other) const { return Apply(spv::OpIAdd, other); }
  Number operator-(Number other) const { return Apply(spv::OpISub, other); }
  Number operator*(Number other) const { return Apply(spv::OpIMul, other); }
  Number operator+(uint32_t constant) const { return *this + Like(constant); }
  Number operator*(uint32_t constant) const { return *this * Like(constant); }
  Number operator-(uint32_t constant) const { return *this - Like(constant); }
  Number operator&(uint32_t mask) const { return Apply(spv::OpBitwiseAnd, Like(mask)); }
  Number operator<<(uint32_t count) const { return Apply(spv::OpShiftLeftLogical, Like(count)); }
  Number operator>>(uint32_t count) const { return Apply(spv::OpShiftRightLogical, Like(count)); }
  Number operator|(Number other) const { return Apply(spv::OpBitwiseOr, other); }
  // A bool.
  Id operator<(Number other) const {
    return module->Compute(spv::OpULessThan, module->Type(DType::kBool), {id, other.id});
  }
  // Divides this number by `base` in place, and returns the remainder.
  Number TakeDigit(Number base);
  Number TakeDigit(uint32_t base) { return TakeDigit(Like(base)); }
};

Number Min(Number a, Number b);
Number Select(Id condition, Number a, Number b);

class ShaderWriter {
 public:
  ShaderWriter(uint32_t binding_count, uint32_t constant_bytes);
  ShaderWriter(const ShaderWriter&) = delete;
  ShaderWriter& operator=(const ShaderWriter&) = delete;
  ~ShaderWriter() = default;

  Module& module() { return module_; }
  // Along the first axis.
  Number Position(spv::BuiltIn built_in);
  Number Constant(size_t offset) { return Argument((2 * binding_count_) + (offset / 4)); }

  // Addresses are 64-bit integers.
  Id Address(uint32_t binding);
  Number LowHalfOfAddress(uint32_t binding) { return Argument(size_t{2} * binding); }
  Id Advance(Id address, Number count, Number bytes_each);
  // A pointer to the first element of an array in device memory.
  Id Pointer(Id address, Id element, uint32_t element_bytes, bool is_read_only);

  // Orders the accesses of LocalVectors.
  void Barrier();

  // Writes a loop that runs `body` for each index from 0 to count - 1.
  void Repeat(Number count, const std::function<void(Number)>& body);
  void If(Id condition, const std::function<void()>& then, const std::function<void()>& otherwise);

  std::string Finish(uint32_t group_size) &&;

 private:
  Number Argument(size_t word);
  Id NewBlock(Id member);
  Id Widen(Number number);
  void JumpAndStartBlock(Id target, Id label);

  Module module_;
  size_t binding_count_;
  Id function_;
  Id arguments_ = 0;
  std::map<std::pair<Id, bool>, Id> array_blocks_;
};

}  // namespace sw::spirv
