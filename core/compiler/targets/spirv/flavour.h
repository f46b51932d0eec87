// The interface between Translate and the two flavours of SPIR-V: Shader for Vulkan, and Kernel for
// Level Zero. They differ in how arguments arrive, how memory is addressed and which extended
// instruction set has the math functions.
#pragma once

#include "core/compiler/ir/ir.h"
#include "core/compiler/targets/spirv/module.h"

namespace sw::spirv {

// The result of an instruction. SPIR-V's type alone would not tell an integer's sign.
struct Value {
  Id id = 0;
  DType type = DType::kNone;

  bool exists() const { return id != 0; }
};

// Each method appends to the function's body.
class Flavour {
 public:
  virtual ~Flavour() = default;

  // The value at a byte offset in the dispatch's constants.
  virtual Id Param(DType type, uint32_t offset) = 0;
  // One axis of WorkgroupId or LocalInvocationId, as whichever integer type the flavour has it.
  virtual Value Position(spv::BuiltIn built_in, uint32_t axis) = 0;
  virtual Id ElementPointer(size_t binding, DType type, Value index) = 0;
  // Called at the start of the function for each private array.
  virtual void StartLifetime(Id variable) = 0;
  // The memory semantics with which a barrier orders accesses to bindings.
  virtual spv::MemorySemanticsMask BindingMemory() const = 0;
  // kAbs, kFloor, kSqrt or kFma of floats.
  virtual Id FloatFunction(ir::Op op, DType type, const Words& operands) = 0;
  // Keeps the device's compiler from fusing, reordering or dropping a floating-point instruction.
  virtual void KeepExact(Id result) = 0;
};

}  // namespace sw::spirv
