#include "tests/host/reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace sw::test {
namespace {

using ir::Op;
using Result = std::optional<uint64_t>;

uint64_t Wrap(DType type, uint64_t bits) { return bits & MaxOf(UnsignedOfBits(Bits(type))); }

// The value of an integer of any type.
__int128 Exact(DType type, uint64_t bits) {
  const bool negative = IsSigned(type) && bits > MaxOf(type);
  return negative ? __int128{bits} - (__int128{1} << Bits(type)) : __int128{bits};
}

template <typename T>
T EvaluateFloat(Op op, T a, T b, T c) {
  const bool a_is_lower = a < b || (a == b && std::signbit(a));
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kDiv: return a / b;
    case Op::kRem: return std::fmod(a, b);
    case Op::kPow: return std::pow(a, b);
    case Op::kMin: return std::isnan(a) || a_is_lower ? a : b;
    case Op::kMax: return std::isnan(b) || a_is_lower ? b : a;
    case Op::kNeg: return -a;
    case Op::kAbs: return std::abs(a);
    case Op::kFma: return std::fma(a, b, c);
    case Op::kFloor: return std::floor(a);
    case Op::kSqrt: return std::sqrt(a);
    case Op::kExp: return std::exp(a);
    case Op::kLog: return std::log(a);
    default: return std::tanh(a);
  }
}

uint64_t Power(uint64_t base, uint64_t exponent) {
  if (exponent == 0) return 1;
  const uint64_t root = Power(base, exponent / 2);
  return root * root * (exponent % 2 == 0 ? 1 : base);
}

Result EvaluateInteger(Op op, DType type, uint64_t x, uint64_t y) {
  const __int128 a = Exact(type, x);
  const __int128 b = Exact(type, y);
  const bool divides = b != 0 && (b != -1 || a != MinOf(type));
  const bool shifts = b >= 0 && b < Bits(type);
  switch (op) {
    case Op::kAdd: return x + y;
    case Op::kSub: return x - y;
    case Op::kMul: return x * y;
    case Op::kDiv: return divides ? Result(a / b) : std::nullopt;
    case Op::kRem: return divides ? Result(a % b) : std::nullopt;
    case Op::kPow: return b >= 0 || a == 1 || a == -1 ? Power(x, y) : 0;
    case Op::kMin: return std::min(a, b);
    case Op::kMax: return std::max(a, b);
    case Op::kNeg: return -a;
    case Op::kAbs: return a < 0 ? -a : a;
    case Op::kAnd: return x & y;
    case Op::kOr: return x | y;
    case Op::kXor: return x ^ y;
    case Op::kNot: return type == DType::kBool ? x ^ 1 : ~x;
    case Op::kShiftLeft: return shifts ? Result(x << y) : std::nullopt;
    default: return shifts ? Result(a >> y) : std::nullopt;
  }
}

Result Convert(DType from, DType to, uint64_t bits) {
  if (!IsFloat(from) && !IsFloat(to)) return Wrap(to, Exact(from, bits));
  const long double number = NumberOf(from, bits);
  if (IsFloat(to)) return BitsOf(to, number);
  const long double whole = std::trunc(number);
  return whole >= MinOf(to) && whole <= MaxOf(to) ? Result(BitsOf(to, whole)) : std::nullopt;
}

// The position of the instruction that ends the block which is open at `position`.
size_t BlockEnd(const std::vector<ir::Instruction>& code, size_t position) {
  for (int depth = 0;;) {
    const Op op = code[++position].op;
    if (op == Op::kIf || op == Op::kLoop) ++depth;
    if (op == Op::kElse && depth == 0) return position;
    if ((op == Op::kEndIf || op == Op::kEndLoop) && depth-- == 0) return position;
  }
}

void RunItem(const std::vector<ir::Instruction>& code, uint32_t group, uint32_t lane,
             const std::vector<void*>& bindings, const std::vector<int64_t>& params) {
  std::vector<uint64_t> values(code.size());
  std::vector<size_t> loops;
  for (size_t i = 0; i < code.size(); ++i) {
    const auto& [op, type, operands, imm] = code[i];
    std::array<uint64_t, 3> in = {1, 1, 1};  // a missing condition holds
    DType last = DType::kNone;
    for (size_t k = 0; k < in.size() && operands[k] != ir::kNoId; ++k) {
      in[k] = values[operands[k]];
      last = code[operands[k]].type;
    }
    const auto element = [&](DType of) {
      return static_cast<char*>(bindings[code[i].imm]) + (in[0] * ItemSize(of));
    };
    switch (op) {
      case Op::kConstant: values[i] = imm; break;
      case Op::kParam: values[i] = Wrap(type, params[imm / 8]); break;
      case Op::kGroupId: values[i] = group; break;
      case Op::kLocalId: values[i] = lane; break;
      case Op::kLoad:
        values[i] = 0;
        if (in[1] != 0) std::memcpy(&values[i], element(type), ItemSize(type));
        break;
      case Op::kStore:
        last = code[operands[1]].type;
        if (in[2] != 0) std::memcpy(element(last), &in[1], ItemSize(last));
        break;
      case Op::kVariable:
      case Op::kGet: values[i] = in[0]; break;
      case Op::kSet: values[operands[0]] = in[1]; break;
      case Op::kIf: i = in[0] != 0 ? i : BlockEnd(code, i); break;
      case Op::kElse: i = BlockEnd(code, i); break;
      case Op::kEndIf: break;
      case Op::kLoop: loops.push_back(i); break;
      case Op::kBreakUnless:
        if (in[0] != 0) break;
        i = BlockEnd(code, i);
        loops.pop_back();
        break;
      case Op::kEndLoop: i = loops.back(); break;
      default: values[i] = Evaluate(op, last, type, in).value_or(0);
    }
  }
}

}  // namespace

uint64_t BitsOf(DType type, long double number) {
  if (type == DType::kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (type == DType::kFloat64) return std::bit_cast<uint64_t>(static_cast<double>(number));
  return Wrap(type, static_cast<__int128>(number));
}

long double NumberOf(DType type, uint64_t bits) {
  if (type == DType::kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == DType::kFloat64) return std::bit_cast<double>(bits);
  return static_cast<long double>(Exact(type, bits));
}

Result Evaluate(Op op, DType from, DType to, std::array<uint64_t, 3> in) {
  const long double a = NumberOf(from, in[0]);
  const long double b = NumberOf(from, in[1]);
  const long double c = NumberOf(from, in[2]);
  switch (op) {
    case Op::kEqual: return a == b;
    case Op::kNotEqual: return a != b;
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    case Op::kSelect: return in[0] != 0 ? in[1] : in[2];
    case Op::kConvert: return Convert(from, to, in[0]);
    case Op::kBitcast: return in[0];
    default: break;
  }
  if (to == DType::kFloat32) {
    return BitsOf(
        to, EvaluateFloat(op, static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)));
  }
  if (to == DType::kFloat64) {
    return BitsOf(to, EvaluateFloat(op, static_cast<double>(a), static_cast<double>(b),
                                    static_cast<double>(c)));
  }
  const Result result = EvaluateInteger(op, to, in[0], in[1]);
  return result ? Result(Wrap(to, *result)) : std::nullopt;
}

void RunReference(const ir::Kernel& kernel, uint32_t groups, const std::vector<void*>& bindings,
                  const std::vector<int64_t>& params) {
  for (uint32_t group = 0; group < groups; ++group) {
    for (uint32_t lane = 0; lane < kernel.workgroup_size[0]; ++lane) {
      RunItem(kernel.instructions, group, lane, bindings, params);
    }
  }
}

}  // namespace sw::test
