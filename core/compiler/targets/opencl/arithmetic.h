// The types, constants and arithmetic of the IR as text in OpenCL C.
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

// An expression that is right once it is assigned to a variable of `type`, for an op from kAdd on
// that is left after math::Expand and Legalize.
std::string Arithmetic(ir::Op op, DType type, const Operands& operands);

}  // namespace sw::opencl
