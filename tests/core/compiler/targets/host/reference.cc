#include "tests/core/compiler/targets/host/reference.h"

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

uint64_t Updated(ir::Atomic::Kind kind, DType type, uint64_t old, uint64_t value,
                 uint64_t expected) {
  using enum ir::Atomic::Kind;
  if (kind == kExchange) return value;
  if (kind == kCompareExchange) return old == expected ? value : old;
  const Op extreme = kind == kMin ? Op::kMin : Op::kMax;
  return Evaluate(kind == kAdd ? Op::kAdd : extreme, type, type, {old, value}).value_or(0);
}

using LocalArrays = std::vector<std::vector<uint64_t>>;

LocalArrays MakeArrays(const ir::Kernel& kernel) {
  LocalArrays arrays;
  arrays.reserve(kernel.local_arrays.size());
  for (const ir::LocalArray& array : kernel.local_arrays) arrays.emplace_back(array.length);
  return arrays;
}

struct Workgroup {
  const ir::Kernel& kernel;
  const std::vector<void*>& bindings;
  const std::vector<int64_t>& params;
  uint32_t id;
  LocalArrays arrays;
};

class WorkItem {
 public:
  WorkItem(Workgroup& group, uint32_t lane)
      : group_(group),
        code_(group.kernel.instructions),
        lane_(lane),
        values_(code_.size()),
        arrays_(MakeArrays(group.kernel)) {}

  // Returns whether it stopped at a barrier, and not at the end.
  bool Resume() {
    while (next_ < code_.size()) {
      const bool waits = code_[next_].op == Op::kBarrier;
      Execute(next_);
      ++next_;
      if (waits) return true;
    }
    return false;
  }

 private:
  void* Element(bool is_local, uint64_t array, uint64_t index, DType type) {
    if (!is_local) return static_cast<char*>(group_.bindings[array]) + (index * ItemSize(type));
    const bool is_private = group_.kernel.local_arrays[array].is_private;
    return &(is_private ? arrays_ : group_.arrays)[array].at(index);
  }

  // Moves `i` if the instruction jumps.
  void Execute(size_t& i) {
    const auto& [op, type, operands, imm] = code_[i];
    std::array<uint64_t, 3> in = {1, 1, 1};  // a missing condition holds
    DType last = DType::kNone;
    for (size_t k = 0; k < in.size() && operands[k] != ir::kNoId; ++k) {
      in[k] = values_[operands[k]];
      last = code_[operands[k]].type;
    }
    const bool is_local = op == Op::kLocalLoad || op == Op::kLocalStore;
    uint64_t& result = values_[i];
    result = 0;
    switch (op) {
      case Op::kConstant: result = imm; break;
      case Op::kParam: result = Wrap(type, group_.params[imm / 8]); break;
      case Op::kGroupId: result = group_.id; break;
      case Op::kLocalId: result = lane_; break;
      case Op::kLoad:
      case Op::kLocalLoad:
        if (in[1] != 0) std::memcpy(&result, Element(is_local, imm, in[0], type), ItemSize(type));
        break;
      case Op::kStore:
      case Op::kLocalStore:
        last = code_[operands[1]].type;
        if (in[2] != 0) std::memcpy(Element(is_local, imm, in[0], last), &in[1], ItemSize(last));
        break;
      case Op::kAtomic: result = Update(ir::Atomic::Decode(imm), type, in); break;
      case Op::kVariable:
      case Op::kGet: result = in[0]; break;
      case Op::kSet: values_[operands[0]] = in[1]; break;
      case Op::kIf: i = in[0] != 0 ? i : BlockEnd(code_, i); break;
      case Op::kElse: i = BlockEnd(code_, i); break;
      case Op::kBarrier:
      case Op::kEndIf: break;
      case Op::kLoop: loops_.push_back(i); break;
      case Op::kBreakUnless:
        if (in[0] != 0) break;
        i = BlockEnd(code_, i);
        loops_.pop_back();
        break;
      case Op::kEndLoop: i = loops_.back(); break;
      default: result = Evaluate(op, last, type, in).value_or(0);
    }
  }

  uint64_t Update(ir::Atomic atomic, DType type, const std::array<uint64_t, 3>& in) {
    void* element = Element(atomic.is_local, atomic.array, in[0], type);
    uint64_t old = 0;
    std::memcpy(&old, element, ItemSize(type));
    const uint64_t updated = Updated(atomic.kind, type, old, in[1], in[2]);
    std::memcpy(element, &updated, ItemSize(type));
    return old;
  }

  Workgroup& group_;
  const std::vector<ir::Instruction>& code_;
  uint32_t lane_;
  size_t next_ = 0;
  std::vector<uint64_t> values_;
  std::vector<size_t> loops_;
  LocalArrays arrays_;
};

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
  for (uint32_t id = 0; id < groups; ++id) {
    Workgroup group = {kernel, bindings, params, id, MakeArrays(kernel)};
    std::vector<WorkItem> items;
    items.reserve(kernel.workgroup_size[0]);
    for (uint32_t lane = 0; lane < kernel.workgroup_size[0]; ++lane)
      items.emplace_back(group, lane);
    for (bool waiting = true; waiting;) {
      for (WorkItem& item : items) waiting = item.Resume();
    }
  }
}

}  // namespace sw::test
