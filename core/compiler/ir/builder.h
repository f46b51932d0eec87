// Builds IR from ordinary C++ expressions. The builder eliminates common subexpressions and dead
// code among pure instructions, so callers need not track either.
//
//   Builder b({256, 1, 1});
//   const int x = b.AddBinding();
//   const Value i = b.LocalId(DType::kInt32);
//   b.Store(x, i, Exp(b.Load(DType::kFloat32, x, i)), i < b.Param(DType::kInt32, 0));
//   Kernel kernel = std::move(b).Finish();
//
// A Value may also be complex, and is then a pair of SSA values. complex.h lists what it supports.
#pragma once

#include <functional>
#include <memory>

#include "core/compiler/ir/ir.h"

namespace sw::ir {

class Builder;

// An SSA value: the result of an instruction. A default-constructed Value marks an absent operand.
class Value {
 public:
  Value() = default;
  Value(Builder* builder, Id id, DType type) : builder_(builder), id_(id), type_(type) {}

  // A complex value.
  Value(Value real, Value imaginary)
      : builder_(real.builder_),
        id_(real.id_),
        imaginary_id_(imaginary.id_),
        type_(ComplexOf(real.type_)) {}

  bool exists() const { return id_ != kNoId; }
  Builder& builder() const { return *builder_; }
  Id id() const { return id_; }
  DType type() const { return type_; }

  // Any value is its own real part.
  Value real() const { return {builder_, id_, PartOf(type_)}; }
  Value imaginary() const {
    return IsComplex(type_) ? Value(builder_, imaginary_id_, PartOf(type_)) : Like(0);
  }

  // A constant of this value's type.
  Value Like(double number) const;

 private:
  Builder* builder_ = nullptr;
  Id id_ = kNoId;
  Id imaginary_id_ = kNoId;
  DType type_ = DType::kNone;
};

class Builder {
 public:
  using Block = std::function<void()>;

  explicit Builder(std::array<uint32_t, 3> workgroup_size);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  // A binding's access follows from the loads and stores that remain.
  int AddBinding(bool streaming = false);
  int AddLocalArray(DType type, uint32_t length, bool is_private = false);

  void UseFragments(FragmentShape shape) { kernel_.fragments = shape; }
  // Gives a new builder the bindings, local arrays and fragments of a kernel.
  void DeclareLike(const Kernel& kernel);

  // Any instruction. Checks the operands' types.
  Value Emit(Op op, DType type, Value a = {}, Value b = {}, Value c = {}, uint64_t imm = 0);

  Value Constant(DType type, uint64_t bits);
  Value Number(DType type, double number);
  Value Param(DType type, uint32_t offset);
  Value GroupId(DType type, int axis = 0);
  Value LocalId(DType type, int axis = 0);

  Value Load(DType type, int binding, Value index, Value condition = {});
  void Store(int binding, Value index, Value value, Value condition = {});
  Value LocalLoad(int array, Value index);
  void LocalStore(int array, Value index, Value value);
  Value AtomicUpdate(Atomic atomic, Value index, Value value, Value expected = {}) {
    return Emit(Op::kAtomic, value.type(), index, value, expected, atomic.Encode());
  }
  void Barrier() { Emit(Op::kBarrier, DType::kNone); }

  Value Variable(Value initial) { return Emit(Op::kVariable, initial.type(), initial); }
  Value Get(Value variable) { return Emit(Op::kGet, variable.type(), variable); }
  void Set(Value variable, Value value) { Emit(Op::kSet, DType::kNone, variable, value); }

  void If(Value condition, const Block& then, const Block& otherwise = {});
  void While(const std::function<Value()>& condition, const Block& body);

  const Instruction& instruction(Value value) const;

  Kernel Finish() &&;

 private:
  struct Scopes;

  Kernel kernel_;
  std::vector<DType> local_types_;  // as requested, so possibly complex
  std::unique_ptr<Scopes> scopes_;
};

// Returns the replacement of an instruction, given its operands in the new kernel. It returns an
// absent Value to keep the instruction as it is.
using Rewriter = std::function<Value(Builder&, const Instruction&, const std::array<Value, 3>&)>;

// A copy of a kernel with some instructions replaced. Bindings and local arrays keep their numbers.
Kernel Rewrite(const Kernel& kernel, const Rewriter& rewriter);

inline Value Value::Like(double number) const { return builder_->Number(type_, number); }

inline Value Apply(Op op, Value a, Value b = {}, Value c = {}) {
  return a.builder().Emit(op, a.type(), a, b, c);
}
inline Value Compare(Op op, Value a, Value b) { return a.builder().Emit(op, DType::kBool, a, b); }

inline Value operator+(Value a, Value b) { return Apply(Op::kAdd, a, b); }
inline Value operator-(Value a, Value b) { return Apply(Op::kSub, a, b); }
inline Value operator*(Value a, Value b) { return Apply(Op::kMul, a, b); }
inline Value operator/(Value a, Value b) { return Apply(Op::kDiv, a, b); }
inline Value operator%(Value a, Value b) { return Apply(Op::kRem, a, b); }
inline Value operator-(Value a) { return Apply(Op::kNeg, a); }
inline Value operator&(Value a, Value b) { return Apply(Op::kAnd, a, b); }
inline Value operator|(Value a, Value b) { return Apply(Op::kOr, a, b); }
inline Value operator^(Value a, Value b) { return Apply(Op::kXor, a, b); }
inline Value operator~(Value a) { return Apply(Op::kNot, a); }
inline Value operator<<(Value a, Value b) { return Apply(Op::kShiftLeft, a, b); }
inline Value operator>>(Value a, Value b) { return Apply(Op::kShiftRight, a, b); }
inline Value operator==(Value a, Value b) { return Compare(Op::kEqual, a, b); }
inline Value operator!=(Value a, Value b) { return Compare(Op::kNotEqual, a, b); }
inline Value operator<(Value a, Value b) { return Compare(Op::kLess, a, b); }
inline Value operator<=(Value a, Value b) { return Compare(Op::kLessEqual, a, b); }
inline Value operator>(Value a, Value b) { return b < a; }
inline Value operator>=(Value a, Value b) { return b <= a; }

inline Value Min(Value a, Value b) { return Apply(Op::kMin, a, b); }
inline Value Max(Value a, Value b) { return Apply(Op::kMax, a, b); }
inline Value Pow(Value a, Value b) { return Apply(Op::kPow, a, b); }
inline Value Fma(Value a, Value b, Value c) { return Apply(Op::kFma, a, b, c); }
inline Value Abs(Value a) { return Apply(Op::kAbs, a); }
inline Value Floor(Value a) { return Apply(Op::kFloor, a); }
inline Value Sqrt(Value a) { return Apply(Op::kSqrt, a); }
inline Value Exp(Value a) { return Apply(Op::kExp, a); }
inline Value Log(Value a) { return Apply(Op::kLog, a); }
inline Value Tanh(Value a) { return Apply(Op::kTanh, a); }
inline Value Expm1(Value a) { return Apply(Op::kExpm1, a); }
inline Value Log1p(Value a) { return Apply(Op::kLog1p, a); }
inline Value Log2(Value a) { return Apply(Op::kLog2, a); }
inline Value Log10(Value a) { return Apply(Op::kLog10, a); }
inline Value Sin(Value a) { return Apply(Op::kSin, a); }
inline Value Cos(Value a) { return Apply(Op::kCos, a); }
inline Value Tan(Value a) { return Apply(Op::kTan, a); }
inline Value Asin(Value a) { return Apply(Op::kAsin, a); }
inline Value Acos(Value a) { return Apply(Op::kAcos, a); }
inline Value Atan(Value a) { return Apply(Op::kAtan, a); }
inline Value Sinh(Value a) { return Apply(Op::kSinh, a); }
inline Value Cosh(Value a) { return Apply(Op::kCosh, a); }
inline Value Asinh(Value a) { return Apply(Op::kAsinh, a); }
inline Value Acosh(Value a) { return Apply(Op::kAcosh, a); }
inline Value Atanh(Value a) { return Apply(Op::kAtanh, a); }
inline Value Erf(Value a) { return Apply(Op::kErf, a); }
inline Value Atan2(Value a, Value b) { return Apply(Op::kAtan2, a, b); }
inline Value Hypot(Value a, Value b) { return Apply(Op::kHypot, a, b); }
inline Value IsNan(Value a) { return Compare(Op::kNotEqual, a, a); }

inline Value Select(Value condition, Value a, Value b) {
  return a.builder().Emit(Op::kSelect, a.type(), condition, a, b);
}
inline Value Convert(Value a, DType type) {
  return a.type() == type ? a : a.builder().Emit(Op::kConvert, type, a);
}
inline Value Bitcast(Value a, DType type) {
  return a.type() == type ? a : a.builder().Emit(Op::kBitcast, type, a);
}
inline Value ShiftRightToNearestEven(Value bits, int count) {
  const Value is_odd = (bits >> bits.Like(count)) & bits.Like(1);
  return (bits + bits.Like((1 << (count - 1)) - 1) + is_odd) >> bits.Like(count);
}
inline Value TeamReduce(Value a, TeamReduction reduction) {
  return a.builder().Emit(Op::kTeamReduce, a.type(), a, {}, {}, reduction.Encode());
}

// Index arithmetic (see kNoWrap). Adding 0 and multiplying by 0 or 1 emit nothing.
Value IndexAdd(Value a, Value b);
Value IndexMul(Value a, Value b);

}  // namespace sw::ir
