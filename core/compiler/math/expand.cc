#include "core/compiler/math/expand.h"

#include "core/compiler/math/division.h"
#include "core/compiler/math/power.h"
#include "core/compiler/math/symbolic.h"

namespace sw::math {
namespace {

template <typename T>
ir::Value ExpandFloat(ir::Op op, symbolic::Number<T> a, symbolic::Number<T> b) {
  switch (op) {
    case ir::Op::kDiv: return Divide(a, b).value();
    case ir::Op::kRem: return Remainder(a, b).value();
    case ir::Op::kPow: return Power(a, b).value();
    case ir::Op::kSqrt: return SquareRoot(a).value();
    case ir::Op::kExp: return Exp(a).value();
    case ir::Op::kLog: return Log(a).value();
    case ir::Op::kTanh: return Tanh(a).value();
    default: return {};
  }
}

ir::Value ExpandInstruction(ir::Builder& /*builder*/, const ir::Instruction& instruction,
                            const std::array<ir::Value, 3>& operands) {
  const ir::Value a = operands[0];
  const ir::Value b = operands[1];
  if (instruction.type == DType::kFloat32) return ExpandFloat<float>(instruction.op, a, b);
  if (instruction.type == DType::kFloat64) return ExpandFloat<double>(instruction.op, a, b);
  return instruction.op == ir::Op::kPow ? symbolic::IntegerPower(a, b) : ir::Value();
}

}  // namespace

ir::Kernel Expand(const ir::Kernel& kernel) { return ir::Rewrite(kernel, ExpandInstruction); }

}  // namespace sw::math
