#include "core/compiler/ir/complex.h"

#include "core/base/error.h"

namespace sw::ir {
namespace {

// Operands that are not complex, such as conditions, serve both parts.
Value ImaginaryOrSame(Value value) { return IsComplex(value.type()) ? value.imaginary() : value; }

Value EmitForEachPart(Builder& builder, Op op, DType type, const std::array<Value, 3>& real,
                      const std::array<Value, 3>& imaginary, uint64_t imm) {
  const Value first = builder.Emit(op, PartOf(type), real[0], real[1], real[2], imm);
  const Value second =
      builder.Emit(op, PartOf(type), imaginary[0], imaginary[1], imaginary[2], imm);
  return type == DType::kNone ? first : Value(first, second);
}

Value ConvertComplex(Value value, DType type) {
  const Value real = Convert(value.real(), PartOf(type));
  if (!IsComplex(type)) return real;
  return {real, IsComplex(value.type()) ? Convert(value.imaginary(), real.type()) : real.Like(0)};
}

}  // namespace

Value EmitComplex(Builder& builder, Op op, DType type, const std::array<Value, 3>& in,
                  uint64_t imm) {
  std::array re = {in[0].real(), in[1].real(), in[2].real()};
  std::array im = {ImaginaryOrSame(in[0]), ImaginaryOrSame(in[1]), ImaginaryOrSame(in[2])};
  switch (op) {
    case Op::kLoad:
    case Op::kStore:
    case Op::kLocalLoad:
    case Op::kLocalStore:
      re[0] = IndexMul(in[0], in[0].Like(2));
      im[0] = IndexAdd(re[0], in[0].Like(1));
      return EmitForEachPart(builder, op, type, re, im, imm);
    case Op::kTeamReduce:
      if (TeamReduction::Decode(imm).combine != Op::kAdd) break;
      [[fallthrough]];
    case Op::kVariable:
    case Op::kGet:
    case Op::kSet:
    case Op::kAdd:
    case Op::kSub:
    case Op::kNeg:
    case Op::kSelect: return EmitForEachPart(builder, op, type, re, im, imm);
    case Op::kMul: return {(re[0] * re[1]) - (im[0] * im[1]), (re[0] * im[1]) + (im[0] * re[1])};
    case Op::kFma:
      return {Fma(-im[0], im[1], Fma(re[0], re[1], re[2])),
              Fma(im[0], re[1], Fma(re[0], im[1], im[2]))};
    case Op::kEqual: return (re[0] == re[1]) & (im[0] == im[1]);
    case Op::kNotEqual: return (re[0] != re[1]) | (im[0] != im[1]);
    case Op::kConvert: return ConvertComplex(in[0], type);
    default: break;
  }
  Fail(SW_INTERNAL, "IR op ", static_cast<int>(op), " has no complex form");
}

}  // namespace sw::ir
