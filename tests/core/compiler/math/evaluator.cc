#include "tests/core/compiler/math/evaluator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "tests/core/compiler/math/accuracy.h"

namespace sw::math {
namespace {

using ir::Op;

[[noreturn]] void Refuse(Op op) {
  throw std::logic_error("unexpected IR op " + std::to_string(static_cast<int>(op)));
}

uint64_t Truncate(uint64_t bits, DType type) {
  return bits << (64 - Bits(type)) >> (64 - Bits(type));
}

int64_t Extend(uint64_t bits, DType type) {
  return static_cast<int64_t>(bits << (64 - Bits(type))) >> (64 - Bits(type));
}

uint64_t ComputeInteger(Op op, DType type, uint64_t a, uint64_t b) {
  const auto less = [&] { return IsSigned(type) ? Extend(a, type) < Extend(b, type) : a < b; };
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kMin: return less() ? a : b;
    case Op::kMax: return less() ? b : a;
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kNot: return type == DType::kBool ? a ^ 1 : ~a;
    case Op::kShiftLeft: return a << (b % 64);
    case Op::kShiftRight: return IsSigned(type) ? Extend(a, type) >> (b % 64) : a >> (b % 64);
    case Op::kEqual: return a == b;
    case Op::kNotEqual: return a != b;
    case Op::kLess: return less();
    case Op::kLessEqual: return a == b || less();
    default: Refuse(op);
  }
}

template <typename T>
uint64_t ConvertTo(DType type, T x) {
  if (type == DType::kFloat32) return ToBits(static_cast<float>(x));
  if (type == DType::kFloat64) return ToBits(static_cast<double>(x));
  return std::abs(x) < 0x1p63 ? static_cast<int64_t>(x) : 0;
}

}  // namespace

Evaluator::Evaluator(ir::Kernel kernel, Device device)
    : kernel_(std::move(kernel)),
      device_(device),
      values_(kernel_.instructions.size()),
      jumps_(kernel_.instructions.size()) {
  std::vector<size_t> open;
  const auto close = [&] {
    const size_t start = open.back();
    open.pop_back();
    return start;
  };
  for (size_t i = 0; i < jumps_.size(); ++i) {
    const Op op = kernel_.instructions[i].op;
    if (op == Op::kEndIf || op == Op::kEndLoop) jumps_[close()] = i;
    if (op == Op::kEndLoop) jumps_[i] = close();
    if (op == Op::kIf || op == Op::kLoop || op == Op::kBreakUnless) open.push_back(i);
  }
}

uint64_t Evaluator::Run(uint64_t a, uint64_t b) {
  uint64_t stored = 0;
  for (size_t i = 0; i < values_.size(); ++i) {
    const ir::Instruction& instruction = kernel_.instructions[i];
    const ir::Id* operands = instruction.operands.data();
    switch (instruction.op) {
      case Op::kConstant: values_[i] = instruction.imm; break;
      case Op::kLoad: values_[i] = Truncate(instruction.imm == 0 ? a : b, instruction.type); break;
      case Op::kStore: stored = values_[operands[1]]; break;
      case Op::kVariable:
      case Op::kGet:
      case Op::kBitcast: values_[i] = values_[operands[0]]; break;
      case Op::kSet: values_[operands[0]] = values_[operands[1]]; break;
      case Op::kSelect: values_[i] = values_[operands[values_[operands[0]] ? 1 : 2]]; break;
      case Op::kIf:
      case Op::kBreakUnless: i = values_[operands[0]] ? i : jumps_[i]; break;
      case Op::kEndLoop: i = jumps_[i]; break;
      case Op::kEndIf:
      case Op::kLoop: break;
      default: values_[i] = Truncate(Compute(instruction), instruction.type);
    }
  }
  return stored;
}

uint64_t Evaluator::Compute(const ir::Instruction& instruction) {
  const ir::Id* operands = instruction.operands.data();
  const uint64_t a = values_[operands[0]];
  const uint64_t b = operands[1] == ir::kNoId ? 0 : values_[operands[1]];
  const uint64_t c = operands[2] == ir::kNoId ? 0 : values_[operands[2]];
  const DType type = kernel_.instructions[operands[0]].type;
  if (type == DType::kFloat32) {
    return ComputeFloat(instruction, Flush(FromBits<float>(a)), Flush(FromBits<float>(b)),
                        Flush(FromBits<float>(c)));
  }
  if (type == DType::kFloat64) {
    return ComputeFloat(instruction, Flush(FromBits<double>(a)), Flush(FromBits<double>(b)),
                        Flush(FromBits<double>(c)));
  }
  if (instruction.op == Op::kConvert && IsSigned(type)) {
    return ConvertTo(instruction.type, Extend(a, type));
  }
  return ComputeInteger(instruction.op, type, a, b);
}

template <typename T>
uint64_t Evaluator::ComputeFloat(const ir::Instruction& instruction, T a, T b, T c) {
  const auto result = [&](T x) { return ToBits(Flush(x)); };
  switch (instruction.op) {
    case Op::kAdd: return result(a + b);
    case Op::kSub: return result(a - b);
    case Op::kMul: return result(a * b);
    case Op::kFma: return result(device_.fuses ? std::fma(a, b, c) : Flush(a * b) + c);
    case Op::kNeg: return result(-a);
    case Op::kAbs: return result(std::abs(a));
    case Op::kFloor: return result(std::floor(a));
    case Op::kDiv:
      if (!device_.approximate || b == 1) return result(a / b);
      // Any value will do for such a divisor.
      if (sizeof(T) == 4 && (std::abs(b) < 0x1p-126 || std::abs(b) > 0x1p126)) return result(1);
      return result(Approximate<T>(static_cast<long double>(a) / b, 2.5));
    case Op::kSqrt: return result(device_.approximate ? Approximate<T>(sqrtl(a), 4) : std::sqrt(a));
    case Op::kEqual: return a == b;
    case Op::kNotEqual: return a != b;
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    case Op::kConvert: return ConvertTo(instruction.type, a);
    default: Refuse(instruction.op);
  }
}

template <typename T>
T Evaluator::Flush(T x) const {
  return device_.flushes && IsSubnormal(x) ? std::copysign(T{0}, x) : x;
}

// Half of the errors are as large as allowed.
template <typename T>
T Evaluator::Approximate(long double exact, double max_ulp) {
  if (!std::isnormal(exact)) return static_cast<T>(exact);
  noise_ = noise_ * 6364136223846793005U + 1442695040888963407U;
  const double share = std::clamp(static_cast<double>(noise_ >> 32) * 0x1p-30 - 2, -1.0, 1.0);
  const long double off = exact + std::ldexp(share * max_ulp, std::ilogb(exact) - 23);
  const auto rounded = static_cast<T>(off);
  const bool too_far = std::abs(rounded - exact) > std::ldexp(max_ulp, std::ilogb(exact) - 23);
  return too_far ? std::nextafter(rounded, static_cast<T>(exact)) : rounded;
}

}  // namespace sw::math
