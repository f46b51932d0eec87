#include "core/compiler/ir/lower_halves.h"

#include <algorithm>
#include <bit>

#include "core/compiler/ir/hints.h"

namespace sw::ir {
namespace {

// float16 has 13 fewer fraction bits than float32, and an exponent bias that is 112 less.
constexpr int kDroppedBits = 13;
constexpr uint32_t kRebias = 112U << 23;
constexpr uint32_t kInfinity32 = 0x7F80'0000;

Value Float16Magnitude(Value magnitude) {
  const auto at = [&](uint32_t bits) { return magnitude.Like(bits); };
  const Value normal = ShiftRightToNearestEven(magnitude - at(kRebias), kDroppedBits);
  // One ULP of 0.5 in float32 is the spacing of float16's subnormals, so adding 0.5 rounds.
  const Value number = Bitcast(magnitude, DType::kFloat32);
  const Value subnormal =
      Bitcast(number + number.Like(0.5), DType::kUint32) - at(std::bit_cast<uint32_t>(0.5F));
  const Value is_subnormal = magnitude < at(std::bit_cast<uint32_t>(0x1p-14F));
  return Select(magnitude > at(kInfinity32), at(0x7E00),
                Select(is_subnormal, subnormal, Min(normal, at(0x7C00))));
}

Value Decode(Value bits, DType half) {
  const Value wide = Convert(bits, DType::kUint32);
  const auto at = [&](uint32_t constant) { return wide.Like(constant); };
  if (half == DType::kBfloat16) return Bitcast(wide << at(16), DType::kFloat32);
  const Value magnitude = wide & at(0x7FFF);
  const Value shifted = magnitude << at(kDroppedBits);
  const Value count = Convert(Bitcast(magnitude, DType::kInt32), DType::kFloat32);
  const Value subnormal = Bitcast(count * count.Like(0x1p-24), DType::kUint32);
  const Value result = Select(magnitude >= at(0x7C00), shifted | at(kInfinity32),
                              Select(magnitude < at(0x400), subnormal, shifted + at(kRebias)));
  return Bitcast(result | ((wide ^ magnitude) << at(16)), DType::kFloat32);
}

Value Encode(Value value, DType half) {
  const Value bits = Bitcast(value, DType::kUint32);
  const Value magnitude = bits & bits.Like(0x7FFF'FFFF);
  const Value sign = (bits ^ magnitude) >> bits.Like(16);
  const Value result = half == DType::kFloat16
                           ? Float16Magnitude(magnitude)
                           : Select(magnitude > bits.Like(kInfinity32), bits.Like(0x7FC0),
                                    ShiftRightToNearestEven(magnitude, 16));
  return Convert(sign | result, DType::kUint16);
}

Value WithPlainNans(const Instruction& old, Value from) {
  const Value to = from.builder().Emit(old.op, old.type, from, {}, {}, old.imm);
  if (old.op == Op::kDecodeHalf) {
    const Value bits = Bitcast(to, DType::kUint32);
    const Value sign = (Convert(from, DType::kUint32) << bits.Like(16)) & bits.Like(0x8000'0000);
    return Bitcast((bits & bits.Like(0x7FFF'FFFF)) | sign, DType::kFloat32);
  }
  const Value bits = Bitcast(from, DType::kUint32);
  const Value nan = ((bits >> bits.Like(16)) & bits.Like(0x8000)) | bits.Like(0x7E00);
  const Value is_nan = (bits & bits.Like(0x7FFF'FFFF)) > bits.Like(kInfinity32);
  return Select(is_nan, Convert(nan, DType::kUint16), to);
}

// For each value, whether an instruction could tell one NaN in it from another.
std::vector<bool> FindExposedNans(const Kernel& kernel) {
  constexpr std::array kBlindToNans = {Op::kAdd,      Op::kSub,  Op::kMul,
                                       Op::kDiv,      Op::kFma,  Op::kEqual,
                                       Op::kNotEqual, Op::kLess, Op::kLessEqual};
  std::vector<bool> is_exposed(kernel.instructions.size());
  for (const auto& [op, type, operands, imm] : kernel.instructions) {
    if (std::ranges::count(kBlindToNans, op) > 0) continue;
    for (const Id operand : operands) {
      if (operand != kNoId) is_exposed[operand] = true;
    }
  }
  return is_exposed;
}

}  // namespace

Kernel LowerHalves(const Kernel& kernel, OwnFloat16 own) {
  const std::vector<bool> is_exposed = FindExposedNans(kernel);
  return Rewrite(kernel, [&](Builder&, const Instruction& old, const std::array<Value, 3>& in) {
    if (old.op != Op::kDecodeHalf && old.op != Op::kEncodeHalf) return Value();
    const auto half = static_cast<DType>(old.imm & ~kNative);
    if (own == OwnFloat16::kNothing || half != DType::kFloat16) {
      return (old.op == Op::kDecodeHalf ? Decode : Encode)(in[0], half);
    }
    const bool takes_any_nan = old.op == Op::kEncodeHalf
                                   ? (old.imm & kNative) != 0
                                   : !is_exposed[&old - kernel.instructions.data()];
    return own == OwnFloat16::kNumbers && !takes_any_nan ? WithPlainNans(old, in[0]) : Value();
  });
}

}  // namespace sw::ir
