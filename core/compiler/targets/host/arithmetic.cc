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

}  // namespace

Place WriteOp(Writer& writer, Op op, DType type, const std::array<Place, 3>& in) {
  const int width = in[0].width;
  if (type == DType::kBool) type = UnsignedOfBits(width * 8);
  if (IsInteger(type)) {
    const auto invert = [&](const Place& mask) { return WriteOp(writer, Op::kNot, type, {mask}); };
    if (op == Op::kNotEqual) return invert(WriteOp(writer, Op::kEqual, type, in));
    if (op == Op::kLessEqual) return invert(WriteOp(writer, Op::kLess, type, {in[1], in[0]}));
    if (op == Op::kAbs && IsUnsigned(type)) return in[0];
    if (op == Op::kNeg) {
      return WriteOp(writer, Op::kSub, type, {writer.Splat(kZeroSlot, width), in[0]});
    }
  }
  Primitive primitive = FindVectorOp(op, type);
  if (primitive.run == nullptr) primitive = FindScalarLoop(op, type);
  return writer.Compute(primitive, in, width);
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
  return writer.Compute(primitive, {in}, ItemSize(to));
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
