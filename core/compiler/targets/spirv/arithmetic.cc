#include "core/base/error.h"
#include "core/compiler/targets/spirv/translate.h"

namespace sw::spirv {
namespace {

using ir::Op;

constexpr spv::Op kNone = spv::OpNop;

// An op's opcode for each kind of operand.
struct Opcodes {
  Op op;
  spv::Op of_signed;
  spv::Op of_unsigned;
  spv::Op of_float = kNone;
  spv::Op of_bool = kNone;

  spv::Op For(DType type) const {
    if (IsInteger(type)) return IsSigned(type) ? of_signed : of_unsigned;
    return IsFloat(type) ? of_float : of_bool;
  }
};

constexpr auto kOpcodes = std::to_array<Opcodes>({
    {Op::kAdd, spv::OpIAdd, spv::OpIAdd, spv::OpFAdd},
    {Op::kSub, spv::OpISub, spv::OpISub, spv::OpFSub},
    {Op::kMul, spv::OpIMul, spv::OpIMul, spv::OpFMul},
    {Op::kDiv, spv::OpSDiv, spv::OpUDiv, spv::OpFDiv},
    {Op::kRem, kNone, spv::OpUMod},
    {Op::kNeg, spv::OpSNegate, spv::OpSNegate, spv::OpFNegate},
    {Op::kAnd, spv::OpBitwiseAnd, spv::OpBitwiseAnd, kNone, spv::OpLogicalAnd},
    {Op::kOr, spv::OpBitwiseOr, spv::OpBitwiseOr, kNone, spv::OpLogicalOr},
    {Op::kXor, spv::OpBitwiseXor, spv::OpBitwiseXor, kNone, spv::OpLogicalNotEqual},
    {Op::kNot, spv::OpNot, spv::OpNot},
    {Op::kShiftLeft, spv::OpShiftLeftLogical, spv::OpShiftLeftLogical},
    {Op::kShiftRight, spv::OpShiftRightArithmetic, spv::OpShiftRightLogical},
    {Op::kEqual, spv::OpIEqual, spv::OpIEqual, spv::OpFOrdEqual},
    {Op::kNotEqual, spv::OpINotEqual, spv::OpINotEqual, spv::OpFUnordNotEqual},
    {Op::kLess, spv::OpSLessThan, spv::OpULessThan, spv::OpFOrdLessThan},
    {Op::kLessEqual, spv::OpSLessThanEqual, spv::OpULessThanEqual, spv::OpFOrdLessThanEqual},
    {Op::kSelect, kNone, kNone, kNone, spv::OpSelect},
    {Op::kBitcast, spv::OpBitcast, spv::OpBitcast, spv::OpBitcast},
});

spv::Op ConversionOpcode(DType from, DType to) {
  if (IsFloat(from) && IsFloat(to)) return spv::OpFConvert;
  if (IsFloat(from)) return IsSigned(to) ? spv::OpConvertFToS : spv::OpConvertFToU;
  if (IsFloat(to)) return IsSigned(from) ? spv::OpConvertSToF : spv::OpConvertUToF;
  return IsSigned(from) ? spv::OpSConvert : spv::OpUConvert;
}

// `from` is the type of the first operand.
spv::Op Opcode(Op op, DType from, DType to) {
  if (op == Op::kConvert) return ConversionOpcode(from, to);
  for (const Opcodes& row : kOpcodes) {
    if (row.op == op && row.For(from) != kNone) return row.For(from);
  }
  Fail(SW_INTERNAL, "SPIR-V has no instruction for IR op ", static_cast<int>(op), " on ",
       Name(from));
}

bool IsFloatFunction(Op op) {
  return op == Op::kAbs || op == Op::kFloor || op == Op::kSqrt || op == Op::kFma || op == Op::kExp;
}

}  // namespace

Id Arithmetic(Module& module, Flavour& flavour, Op op, DType type,
              const std::array<Value, 3>& operands) {
  const Value a = operands[0];
  const Id type_id = module.Type(type);
  if ((op == Op::kConvert || op == Op::kBitcast) && type_id == module.Type(a.type)) return a.id;
  if (ir::IsFragment(type)) return module.Compute(spv::OpFMul, type_id, {a.id, operands[1].id});
  if (op == Op::kDecodeHalf || op == Op::kEncodeHalf) {
    const bool decodes = op == Op::kDecodeHalf;
    const Id half = module.Compute(decodes ? spv::OpBitcast : spv::OpFConvert,
                                   module.Type(DType::kFloat16), {a.id});
    const Id result = module.Compute(decodes ? spv::OpFConvert : spv::OpBitcast, type_id, {half});
    flavour.KeepExact(decodes ? result : half);
    return result;
  }
  // Compilers that would fold a comparison of a value with itself still respect this.
  if (op == Op::kNotEqual && IsFloat(a.type) && a.id == operands[1].id) {
    return module.Compute(spv::OpIsNan, type_id, {a.id});
  }

  Words ids;
  for (const Value& operand : operands) {
    if (operand.exists()) ids.push_back(operand.id);
  }
  const Id result = IsFloatFunction(op) ? flavour.FloatFunction(op, type, ids)
                                        : module.Compute(Opcode(op, a.type, type), type_id, ids);
  const bool only_moves_bits = op == Op::kSelect || op == Op::kBitcast;
  if ((IsFloat(type) || IsFloat(a.type)) && !only_moves_bits) flavour.KeepExact(result);
  return result;
}

}  // namespace sw::spirv
