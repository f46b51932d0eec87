#include "core/compiler/targets/host/arithmetic.h"

#include <utility>

#include "core/compiler/targets/host/primitives.h"

namespace sw::host {
namespace {

using ir::Op;

// A type on the way between a float and an integer that holds every value that matters.
DType Intermediate(DType from, DType to) {
  const DType integer = IsFloat(from) ? to : from;
  const DType floating = IsFloat(from) ? from : to;
  if (Bits(integer) < 32) return DType::kInt32;
  return floating == DType::kFloat64 ? DType::kInt64 : DType::kFloat64;
}

// Vector units cannot divide integers, but float64 holds these quotients closely enough.
Place WriteInt32Division(Writer& writer, Op op, const Place& a, const Place& b) {
  constexpr DType kInteger = DType::kInt32;
  constexpr DType kFloat = DType::kFloat64;
  const Place ratio = WriteOp(
      writer, Op::kDiv, kFloat,
      {WriteConversion(writer, a, kInteger, kFloat), WriteConversion(writer, b, kInteger, kFloat)});
  const Place quotient = WriteConversion(writer, ratio, kFloat, kInteger);
  if (op == Op::kDiv) return quotient;
  return WriteOp(writer, Op::kSub, kInteger,
                 {a, WriteOp(writer, Op::kMul, kInteger, {quotient, b})});
}

}  // namespace

Place WriteOp(Writer& writer, Op op, DType type, const std::array<Place, 3>& in) {
  const int width = in[0].width;
  if (type == DType::kBool) type = UnsignedOfBits(width * 8);
  if (IsInteger(type)) {
    const auto invert = [&](const Place& mask) { return WriteOp(writer, Op::kNot, type, {mask}); };
    if (op == Op::kNotEqual) return invert(WriteOp(writer, Op::kEqual, type, in));
    if (op == Op::kLessEqual) return invert(WriteOp(writer, Op::kLess, type, {in[1], in[0]}));
    if (op == Op::kAbs && IsUnsigned(type)) return in[0];
    if ((op == Op::kDiv || op == Op::kRem) && type == DType::kInt32) {
      return WriteInt32Division(writer, op, in[0], in[1]);
    }
    if (op == Op::kNeg) {
      return WriteOp(writer, Op::kSub, type, {writer.Splat(kZeroSlot, width), in[0]});
    }
  }
  Primitive primitive = FindVectorOp(op, type);
  if (primitive.run == nullptr) primitive = FindScalarLoop(op, type);
  return writer.Compute(
      {.role = Node::Role::kArithmetic, .op = op, .type = type, .primitive = primitive, .in = in},
      width);
}

Place WriteDivisionByShift(Writer& writer, Op op, DType type, const Place& in, int shift) {
  const auto with = [&](Op next, const Place& a, int64_t b) {
    return WriteOp(writer, next, type, {a, writer.Splat(writer.Constant(b), in.width)});
  };
  const auto low_bits = static_cast<int64_t>((uint64_t{1} << shift) - 1);
  if (IsUnsigned(type)) {
    return op == Op::kDiv ? with(Op::kShiftRight, in, shift) : with(Op::kAnd, in, low_bits);
  }
  // A shift rounds down, so negative numbers are raised first.
  const Place bias = with(Op::kAnd, with(Op::kLess, in, 0), low_bits);
  const Place raised = WriteOp(writer, Op::kAdd, type, {in, bias});
  if (op == Op::kDiv) return with(Op::kShiftRight, raised, shift);
  return WriteOp(writer, Op::kSub, type, {with(Op::kAnd, raised, low_bits), bias});
}

Place WriteConversion(Writer& writer, const Place& in, DType from, DType to) {
  if (IsFloat(from) == IsFloat(to) && Bits(from) == Bits(to)) return in;
  const Primitive primitive = IsInteger(from) && Bits(from) == 64 && to == DType::kFloat32
                                  ? FindFloat32Conversion(from)
                                  : FindVectorConversion(from, to);
  if (primitive.run == nullptr) {
    const DType between = Intermediate(from, to);
    return WriteConversion(writer, WriteConversion(writer, in, from, between), between, to);
  }
  return writer.Compute({.role = Node::Role::kLanewise, .primitive = primitive, .in = {in}},
                        ItemSize(to));
}

Place ResizeMask(Writer& writer, Place mask, int width) {
  if (mask.kind != Place::Kind::kLine) {
    return WriteConversion(writer, mask, SignedOfBits(mask.width * 8), SignedOfBits(width * 8));
  }
  mask.width = static_cast<uint8_t>(width);
  return mask;
}

Slot WriteReduction(Writer& writer, Op op, DType type, Place in) {
  const DType wide = Bits(type) >= 32 ? type : DType::kInt32;
  in = WriteConversion(writer, in, type, wide);
  if (in.kind == Place::Kind::kLine) {
    const Place line = std::exchange(in, writer.NewRegister(in.width, Place::Kind::kVariable));
    writer.Copy(in, line, writer.active());
  }
  const Place result = writer.NewLine(in.width);
  writer.AddPass(FindReduction(op, wide), result, {in}, writer.active());
  const Slot scalar = writer.Extract(result);
  const ScalarFunction narrow = wide == type ? nullptr : FindScalarConversion(wide, type);
  return narrow == nullptr ? scalar : writer.Apply(narrow, scalar);
}

}  // namespace sw::host
