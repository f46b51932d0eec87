// Spells the IR's types, constants and arithmetic in OpenCL C.
#pragma once

#include <array>
#include <string>

#include "core/compiler/ir/ir.h"

namespace sw::opencl {

struct Value {
  std::string name;  // empty for an operand that is left out
  DType type = DType::kNone;
};

using Operands = std::array<Value, 3>;

const char* TypeName(DType type);

std::string Constant(DType type, uint64_t bits);

// Returns an expression for an op from kAdd onwards, as left by LowerForGpu. C promotes narrow
// integers, so the value is right only once it is assigned to a variable of `type`.
std::string Arithmetic(ir::Op op, DType type, const Operands& operands);

}  // namespace sw::opencl
