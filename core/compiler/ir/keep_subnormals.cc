#include "core/compiler/ir/keep_subnormals.h"

#include <bit>

#include "core/compiler/ir/builder.h"

namespace sw::ir {
namespace {

using Operands = std::array<Value, 3>;

constexpr uint64_t SignMask(DType type) { return uint64_t{1} << (Bits(type) - 1); }
constexpr uint64_t SmallestNormalBits(DType type) {
  return uint64_t{1} << (type == DType::kFloat32 ? 23 : 52);
}
constexpr uint64_t InfinityBits(DType type) { return SignMask(type) - SmallestNormalBits(type); }

// The bits of a float constant without its sign.
uint64_t MagnitudeOf(const Instruction& constant) {
  return constant.imm & ~SignMask(constant.type);
}

bool IsZero(const Instruction& value) {
  return value.op == Op::kConstant && MagnitudeOf(value) == 0;
}

// Whether the constant is neither zero nor subnormal. A subnormal compares with such a constant
// just as zero does, so flushing cannot change the result.
bool IsLargeConstant(const Instruction& value) {
  return value.op == Op::kConstant && MagnitudeOf(value) >= SmallestNormalBits(value.type);
}

// Finds the values that may be subnormal on a device that flushes the results of arithmetic.
class Analysis {
 public:
  Analysis(const Kernel& kernel, Flushing flushing)
      : instructions_(kernel.instructions),
        flushing_(flushing),
        values_(instructions_.size()),
        local_arrays_(kernel.local_arrays.size()) {
    // Variables and local arrays carry values backwards around loops.
    while (Propagate()) {
    }
  }

  bool Flushes(DType type) const {
    return type == DType::kFloat32 ? flushing_.float32
                                   : type == DType::kFloat64 && flushing_.float64;
  }

  bool MayBeSubnormal(Id id) const { return id != kNoId && values_[id]; }

 private:
  bool Propagate() {
    bool changed = false;
    const auto mark = [&](std::vector<bool>& flags, size_t index, bool flag) {
      if (!flag || flags[index]) return;
      flags[index] = changed = true;
    };
    for (size_t id = 0; id < instructions_.size(); ++id) {
      const auto& [op, type, operands, imm] = instructions_[id];
      if (op == Op::kSet) mark(values_, operands[0], MayBeSubnormal(operands[1]));
      if (op == Op::kLocalStore) mark(local_arrays_, imm, MayBeSubnormal(operands[1]));
      if (op == Op::kAtomic && Atomic::Decode(imm).is_local) {
        mark(local_arrays_, Atomic::Decode(imm).array, true);
      }
      if (IsFloat(type)) mark(values_, id, MayGiveSubnormal(instructions_[id]));
    }
    return changed;
  }

  bool MayGiveSubnormal(const Instruction& instruction) const {
    const auto [a, b, c] = instruction.operands;
    switch (instruction.op) {
      case Op::kConstant: return !IsZero(instruction) && !IsLargeConstant(instruction);
      case Op::kAdd:
      case Op::kSub:
      case Op::kMul:
      case Op::kFma: return !Flushes(instruction.type);
      case Op::kFloor: return false;
      case Op::kConvert: return instructions_[a].type == DType::kFloat64;
      case Op::kDecodeHalf: return static_cast<DType>(instruction.imm) == DType::kBfloat16;
      case Op::kLocalLoad: return local_arrays_[instruction.imm];
      case Op::kVariable:
      case Op::kGet:
      case Op::kShuffleXor:
      case Op::kMin:
      case Op::kMax:
      case Op::kNeg:
      case Op::kAbs:
      case Op::kSelect: return MayBeSubnormal(a) || MayBeSubnormal(b) || MayBeSubnormal(c);
      default: return true;
    }
  }

  const std::vector<Instruction>& instructions_;
  const Flushing flushing_;
  std::vector<bool> values_;
  std::vector<bool> local_arrays_;
};

Value BitsOf(Value x) { return Bitcast(x, UnsignedOfBits(Bits(x.type()))); }
Value Word(Value x, uint64_t bits) { return x.builder().Constant(BitsOf(x).type(), bits); }
Value SignOf(Value x) { return BitsOf(x) & Word(x, SignMask(x.type())); }
Value MagnitudeOf(Value x) { return BitsOf(x) & Word(x, ~SignMask(x.type())); }

// Whether the bits of x lie in (start, start + count].
Value Follows(Value x, uint64_t start, uint64_t count) {
  return BitsOf(x) - Word(x, start + 1) < Word(x, count);
}

// A signed integer that orders floats other than NaN, and is 0 for both zeros.
Value OrderKey(Value x) {
  const Value bits = Bitcast(x, SignedOfBits(Bits(x.type())));
  const Value lowest = x.builder().Constant(bits.type(), SignMask(x.type()));
  return Select(bits < bits.Like(0), lowest - bits, bits);
}

Value Equal(Value a, Value b) {
  const Builder& builder = a.builder();
  if (IsZero(builder.instruction(a))) return MagnitudeOf(b) == Word(b, 0);
  if (IsZero(builder.instruction(b))) return MagnitudeOf(a) == Word(a, 0);
  return (a == b) & ((BitsOf(a) == BitsOf(b)) | ((MagnitudeOf(a) | MagnitudeOf(b)) == Word(a, 0)));
}

// The device's own a <= b is true wherever the exact one is, and rules out NaNs.
Value Less(Value a, Value b) {
  const Builder& builder = a.builder();
  const DType type = a.type();
  if (IsLargeConstant(builder.instruction(a)) || IsLargeConstant(builder.instruction(b))) {
    return a < b;
  }
  if (IsZero(builder.instruction(a))) return Follows(b, 0, InfinityBits(type));
  if (IsZero(builder.instruction(b))) return Follows(a, SignMask(type), InfinityBits(type));
  return (a <= b) & (OrderKey(a) < OrderKey(b));
}

Value Comparison(Op op, Value a, Value b) {
  const Builder& builder = a.builder();
  if (a.id() == b.id() || IsLargeConstant(builder.instruction(a)) ||
      IsLargeConstant(builder.instruction(b))) {
    return {};
  }
  switch (op) {
    case Op::kEqual: return Equal(a, b);
    case Op::kNotEqual: return ~Equal(a, b);
    case Op::kLess: return Less(a, b);
    default: return (a <= b) & ~Less(b, a);
  }
}

Value ExactFloor(Value x) {
  const Value is_just_below_zero = Follows(x, SignMask(x.type()), SmallestNormalBits(x.type()));
  return Select(is_just_below_zero, x.Like(-1), Floor(x));
}

// Widens a float32 exactly. The bits of a subnormal float32 count units of 2^-149.
Value ToFloat64(Value x) {
  const Value units = Bitcast(MagnitudeOf(x), DType::kInt32);
  const Value count = Convert(units, DType::kFloat64);
  const Value unit = Select(SignOf(x) == Word(x, 0), count.Like(0x1p-149), count.Like(-0x1p-149));
  return Select(MagnitudeOf(x) < Word(x, SmallestNormalBits(x.type())), count * unit,
                Convert(x, DType::kFloat64));
}

// Narrows a float64 without flushing. One ULP of 2^-97 in float64 is 2^-149, so adding 2^-97 rounds
// a tiny value and leaves the bits of the subnormal float32 in the low word.
Value ToFloat32(Value x) {
  const Value units = Convert(BitsOf(Abs(x) + x.Like(0x1p-97)), DType::kUint32);
  const Value sign = Convert(SignOf(x) >> Word(x, 32), DType::kUint32);
  const Value is_small = MagnitudeOf(x) < Word(x, std::bit_cast<uint64_t>(0x1p-126));
  return Select(is_small, Bitcast(sign | units, DType::kFloat32), Convert(x, DType::kFloat32));
}

Value ExactForm(const Analysis& analysis, const Instruction& old, const Operands& in) {
  const Value a = in[0];
  const Value b = in[1];
  if (old.op == Op::kConvert && a.type() == DType::kFloat64 && old.type == DType::kFloat32) {
    return analysis.Flushes(old.type) ? ToFloat32(a) : Value();
  }
  if (!analysis.Flushes(a.type()) ||
      !(analysis.MayBeSubnormal(old.operands[0]) || analysis.MayBeSubnormal(old.operands[1]))) {
    return {};
  }
  switch (old.op) {
    case Op::kEqual:
    case Op::kNotEqual:
    case Op::kLess:
    case Op::kLessEqual: return Comparison(old.op, a, b);
    case Op::kMin: return Select(Less(a, b) | IsNan(a), a, b);
    case Op::kMax: return Select(Less(b, a) | IsNan(a), a, b);
    case Op::kNeg: return Bitcast(BitsOf(a) ^ Word(a, SignMask(a.type())), a.type());
    case Op::kAbs: return Bitcast(MagnitudeOf(a), a.type());
    case Op::kFloor: return ExactFloor(a);
    case Op::kConvert: return old.type == DType::kFloat64 ? ToFloat64(a) : Value();
    default: return {};
  }
}

}  // namespace

Kernel KeepSubnormals(Kernel kernel, Flushing flushing) {
  if (!flushing.float32 && !flushing.float64) return kernel;
  const Analysis analysis(kernel, flushing);
  return Rewrite(kernel, [&](Builder&, const Instruction& old, const Operands& in) {
    return ExactForm(analysis, old, in);
  });
}

}  // namespace sw::ir
