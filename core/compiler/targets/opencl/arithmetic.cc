#include "core/compiler/targets/opencl/arithmetic.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace sw::opencl {
namespace {

using ir::Op;

// C leaves signed overflow undefined, and promotes narrow unsigned types to int.
std::string Wrapping(const Value& value) {
  if (!IsInteger(value.type)) return value.name;
  return absl::StrCat(Bits(value.type) == 64 ? "(ulong)" : "(uint)", value.name);
}

}  // namespace

const char* TypeName(DType type) {
  if (ir::IsVector(type)) return type == ir::kWords2 ? "uint2" : "uint4";
  switch (type) {
    case DType::kBool: return "bool";
    case DType::kInt8: return "char";
    case DType::kInt16: return "short";
    case DType::kInt32: return "int";
    case DType::kInt64: return "long";
    case DType::kUint8: return "uchar";
    case DType::kUint16: return "ushort";
    case DType::kUint32: return "uint";
    case DType::kUint64: return "ulong";
    case DType::kFloat32: return "float";
    case DType::kFloat64: return "double";
    default: Fail(SW_INTERNAL, "OpenCL C has no type for ", Name(type));
  }
}

// Written as bits, since C has no literal for a NaN's payload or for the lowest integer.
std::string Constant(DType type, uint64_t bits) {
  if (type == DType::kBool) return bits != 0 ? "true" : "false";
  if (ir::IsVector(type)) return absl::StrCat("(", TypeName(type), ")(0)");
  return absl::StrCat("as_", TypeName(type), "((", TypeName(UnsignedOfBits(Bits(type))), ")0x",
                      absl::Hex(bits), Bits(type) == 64 ? "UL)" : "U)");
}

std::string Arithmetic(Op op, DType type, const Operands& operands) {
  const Value& a = operands[0];
  const Value& b = operands[1];
  const Value& c = operands[2];
  const auto infix = [&](const char* symbol) { return absl::StrCat(a.name, symbol, b.name); };
  const auto wrapping = [&](const char* symbol) {
    return absl::StrCat(Wrapping(a), symbol, Wrapping(b));
  };
  const auto call = [&](const char* function) { return absl::StrCat(function, "(", a.name, ")"); };
  switch (op) {
    case Op::kAdd: return wrapping(" + ");
    case Op::kSub: return wrapping(" - ");
    case Op::kMul: return wrapping(" * ");
    case Op::kDiv: return infix(" / ");
    case Op::kRem: return infix(" % ");
    case Op::kNeg: return "-" + Wrapping(a);
    case Op::kAbs: return call("fabs");
    case Op::kFma: return absl::StrCat("fma(", a.name, ", ", b.name, ", ", c.name, ")");
    case Op::kFloor: return call("floor");
    case Op::kSqrt: return call("sqrt");
    case Op::kExp: return call("exp");
    case Op::kAnd: return infix(" & ");
    case Op::kOr: return infix(" | ");
    case Op::kXor: return infix(" ^ ");
    case Op::kNot: return (type == DType::kBool ? "!" : "~") + a.name;
    // OpenCL C takes the count of a shift modulo the width.
    case Op::kShiftLeft: return wrapping(" << ");
    case Op::kShiftRight: return infix(" >> ");
    case Op::kEqual: return infix(" == ");
    case Op::kNotEqual: return infix(" != ");
    case Op::kLess: return infix(" < ");
    case Op::kLessEqual: return infix(" <= ");
    case Op::kSelect: return absl::StrCat(a.name, " ? ", b.name, " : ", c.name);
    case Op::kConvert: return absl::StrCat("(", TypeName(type), ")", a.name);
    case Op::kBitcast: return "as_" + call(TypeName(type));
    case Op::kDecodeHalf: return call("decode_half");
    case Op::kEncodeHalf: return call("encode_half");
    default: Fail(SW_INTERNAL, "OpenCL C has no expression for IR op ", static_cast<int>(op));
  }
}

}  // namespace sw::opencl
