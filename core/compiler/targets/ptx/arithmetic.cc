#include "core/compiler/targets/ptx/arithmetic.h"

#include <bit>
#include <numbers>

#include "core/base/error.h"

namespace sw::ptx {
namespace {

using ir::Op;

// An instruction, with the registers of its result and its operands.
struct Operation {
  Operation(const Assembly& out, ir::Id id)
      : op(out.at(id).op),
        type(out.at(id).type),
        from(out.at(out.at(id).operands[0]).type),
        result(out.Register(id)),
        a(out.Register(out.at(id).operands[0])),
        b(out.Register(out.at(id).operands[1])),
        c(out.Register(out.at(id).operands[2])) {}

  Op op;
  DType type;
  DType from;  // the type of a
  std::string result;
  std::string a;
  std::string b;
  std::string c;
};

struct Mnemonic {
  Op op;
  const char* of_integer;
  const char* of_float;
};

// ptxas never contracts an addition or a multiplication that names its rounding.
constexpr auto kMnemonics = std::to_array<Mnemonic>({
    {Op::kAdd, "add", "add.rn"},
    {Op::kSub, "sub", "sub.rn"},
    {Op::kMul, "mul.lo", "mul.rn"},
    {Op::kDiv, "div", "div.rn"},
    {Op::kRem, "rem", nullptr},
    {Op::kNeg, nullptr, "neg"},
    {Op::kAbs, nullptr, "abs"},
    {Op::kFma, nullptr, "fma.rn"},
    {Op::kSqrt, nullptr, "sqrt.rn"},
    {Op::kEqual, "setp.eq", "setp.eq"},
    {Op::kNotEqual, "setp.ne", "setp.neu"},
    {Op::kLess, "setp.lt", "setp.lt"},
    {Op::kLessEqual, "setp.le", "setp.le"},
});

void EmitFromTable(Assembly& out, const Operation& x) {
  for (const Mnemonic& row : kMnemonics) {
    const char* name = IsFloat(x.from) ? row.of_float : row.of_integer;
    if (row.op != x.op || name == nullptr) continue;
    return out.Emit({name, RegisterType(x.from)}, {x.result, x.a, x.b, x.c});
  }
  Fail(SW_INTERNAL, "PTX has no instruction for IR op ", static_cast<int>(x.op), " on ",
       Name(x.from));
}

void EmitEstimate(Assembly& out, const Operation& x) {
  if (x.op == Op::kSqrt) return out.Emit({"sqrt.approx.ftz.f32"}, {x.result, x.a});
  out.Emit({"rcp.approx.ftz.f32"}, {"%word", x.b});
  out.Emit({"mul.rn.f32"}, {x.result, x.a, "%word"});
}

// The count has 32 bits, whatever is shifted.
void EmitShift(Assembly& out, const Operation& x) {
  const bool is_wide = Bits(x.type) == 64;
  if (is_wide) out.Emit({"cvt.u32.u64"}, {"%word", x.b});
  const bool is_left = x.op == Op::kShiftLeft;
  out.Emit({is_left ? "shl" : "shr", is_left ? BitsType(x.type) : RegisterType(x.type)},
           {x.result, x.a, is_wide ? "%word" : x.b});
}

void EmitSelect(Assembly& out, const Operation& x) {
  if (x.type != DType::kBool)
    return out.Emit({"selp", BitsType(x.type)}, {x.result, x.b, x.c, x.a});
  out.Emit({"xor.pred"}, {"%test", x.b, x.c});
  out.Emit({"and.pred"}, {"%test", "%test", x.a});
  out.Emit({"xor.pred"}, {x.result, "%test", x.c});
}

const char* RoundingOf(DType from, DType to) {
  if (!IsFloat(to)) return IsFloat(from) ? "rzi" : "";
  return IsFloat(from) && Bits(from) <= Bits(to) ? "" : "rn";
}

void EmitUnextended(Assembly& out, const Operation& x) {
  const char* bits = BitsType(x.type);
  const std::string type = RegisterType(x.type);
  switch (x.op) {
    case Op::kAnd: return out.Emit({"and", bits}, {x.result, x.a, x.b});
    case Op::kOr: return out.Emit({"or", bits}, {x.result, x.a, x.b});
    case Op::kXor: return out.Emit({"xor", bits}, {x.result, x.a, x.b});
    case Op::kNot: return out.Emit({"not", bits}, {x.result, x.a});
    case Op::kBitcast: return out.Emit({"mov", bits}, {x.result, x.a});
    case Op::kFloor: return out.Emit({"cvt.rmi", type, type}, {x.result, x.a});
    case Op::kExp:
      out.Emit({"mov.b32"},
               {"%word", absl::StrCat(std::bit_cast<uint32_t>(std::numbers::log2e_v<float>))});
      out.Emit({"mul.rn.f32"}, {"%word", "%word", x.a});
      return out.Emit({"ex2.approx.ftz.f32"}, {x.result, "%word"});
    case Op::kShiftLeft:
    case Op::kShiftRight: return EmitShift(out, x);
    case Op::kSelect: return EmitSelect(out, x);
    case Op::kConvert:
      return out.Emit({"cvt", RoundingOf(x.from, x.type), type, RegisterType(x.from)},
                      {x.result, x.a});
    case Op::kDecodeHalf:
      out.Emit({"cvt.u16.u32"}, {"%half", x.a});
      return out.Emit({"cvt.f32.f16"}, {x.result, "%half"});
    case Op::kEncodeHalf:
      out.Emit({"cvt.rn.f16.f32"}, {"%half", x.a});
      return out.Emit({"cvt.u32.u16"}, {x.result, "%half"});
    default:
      if (x.op != Op::kNeg || IsFloat(x.type)) return EmitFromTable(out, x);
      return out.Emit({"sub", type}, {x.result, "0", x.a});
  }
}

// Whether the result of narrow integers is in range whenever the operands are.
bool StaysInRange(Op op) {
  return op == Op::kAnd || op == Op::kOr || op == Op::kXor || op == Op::kShiftRight ||
         op == Op::kRem || op == Op::kSelect || op == Op::kEncodeHalf;
}

}  // namespace

void EmitArithmetic(Assembly& out, ir::Id id, bool exact_division) {
  const Operation x(out, id);
  if (x.type == DType::kFloat32 && !exact_division && (x.op == Op::kDiv || x.op == Op::kSqrt)) {
    return EmitEstimate(out, x);
  }
  EmitUnextended(out, x);
  if (IsInteger(x.type) && Bits(x.type) < 32 && !StaysInRange(x.op)) {
    out.Emit({"cvt", RegisterType(x.type), MemoryType(x.type)}, {x.result, x.result});
  }
}

}  // namespace sw::ptx
