#include "core/compiler/targets/ptx/memory.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"

namespace sw::ptx {
namespace {

using absl::StrCat;
using ir::Op;

// An index as a value and a constant. An instruction adds the constant to its address for free.
struct SplitIndex {
  ir::Id rest;
  int64_t constant = 0;
};

// Only adds of at least `least_bits` are taken apart, since a narrower one may wrap where the
// address would not.
SplitIndex TakeConstants(const Assembly& out, ir::Id index, int least_bits) {
  constexpr int64_t kLargest = int64_t{1} << 24;
  const ir::Instruction& sum = out.at(index);
  if (sum.op != Op::kAdd || Bits(sum.type) < least_bits) return {index};
  for (const size_t side : {0, 1}) {
    const ir::Instruction& term = out.at(sum.operands[side]);
    const int64_t constant =
        Bits(term.type) == 64 ? static_cast<int64_t>(term.imm) : static_cast<int32_t>(term.imm);
    if (term.op != Op::kConstant || constant < -kLargest || constant > kLargest) continue;
    const SplitIndex inner = TakeConstants(out, sum.operands[1 - side], least_bits);
    if (std::abs(inner.constant + constant) > kLargest) break;
    return {inner.rest, inner.constant + constant};
  }
  return {index};
}

std::string GlobalAddress(Assembly& out, size_t binding, DType type, ir::Id index) {
  auto [rest, constant] = TakeConstants(out, index, 64);
  const ir::Instruction& wide = out.at(rest);
  if (wide.op == Op::kConvert && Bits(wide.type) == 64 &&
      out.at(wide.operands[0]).type == DType::kInt32) {
    rest = wide.operands[0];
  }
  const DType index_type = out.at(rest).type;
  out.Emit({Bits(index_type) == 64 ? "mad.lo" : "mad.wide", RegisterType(index_type)},
           {"%address", out.Register(rest), StrCat(ItemSize(type)), StrCat("%binding", binding)});
  return StrCat("[%address+", constant * ItemSize(type), "]");
}

const char* SpaceOf(const ir::LocalArray& array) { return array.is_private ? "local" : "shared"; }

void EmitLoad(Assembly& out, ir::Id id) {
  const auto& [op, type, operands, binding] = out.at(id);
  if (operands[1] != ir::kNoId) out.SetConstant(id, 0);
  const std::string address = GlobalAddress(out, binding, type, operands[0]);
  out.Emit({"ld.global", MemoryType(type)}, {out.Register(id), address}, operands[1]);
}

void EmitStore(Assembly& out, ir::Id id) {
  const auto [index, value, condition] = out.at(id).operands;
  const DType type = out.at(value).type;
  const std::string address = GlobalAddress(out, out.at(id).imm, type, index);
  out.Emit({"st.global", MemoryType(type)}, {address, out.Register(value)}, condition);
}

// A bool lies in memory as a byte. The register of its number is otherwise unused.
void EmitLocalAccess(Assembly& out, ir::Id id) {
  const auto& [op, type, operands, number] = out.at(id);
  const ir::LocalArray& array = out.kernel().local_arrays[number];
  const bool is_bool = array.type == DType::kBool;
  const std::string value = out.Register(op == Op::kLocalLoad ? id : operands[1]);
  const std::string moved = is_bool ? StrCat("%r", id) : value;
  const std::string address = LocalAddress(out, number, operands[0]);
  if (op == Op::kLocalLoad) {
    out.Emit({"ld", SpaceOf(array), MemoryType(array.type)}, {moved, address});
    if (is_bool) out.Emit({"setp.ne.u32"}, {value, moved, "0"});
  } else {
    if (is_bool) out.Emit({"selp.b32"}, {moved, "1", "0", value});
    out.Emit({"st", SpaceOf(array), MemoryType(array.type)}, {address, moved});
  }
}

void EmitAtomic(Assembly& out, ir::Id id) {
  using Kind = ir::Atomic::Kind;
  constexpr std::array kNames = {"add", "min", "max", "exch", "cas"};
  const auto& [op, type, operands, imm] = out.at(id);
  const auto [kind, is_local, array] = ir::Atomic::Decode(imm);
  // PTX adds 64 bits only as unsigned, which gives the same bits.
  const bool is_integer_sum = kind == Kind::kAdd && IsInteger(type);
  const std::string suffix = kind >= Kind::kExchange
                                 ? BitsType(type)
                                 : RegisterType(is_integer_sum ? UnsignedOfBits(Bits(type)) : type);
  const std::string address = is_local ? LocalAddress(out, array, operands[0])
                                       : GlobalAddress(out, array, type, operands[0]);
  out.Emit({"atom", is_local ? "shared" : "global", kNames[static_cast<size_t>(kind)], suffix},
           {out.Register(id), address, out.Register(operands[2]), out.Register(operands[1])});
}

}  // namespace

void DeclareMemory(Assembly& out) {
  const ir::Kernel& kernel = out.kernel();
  for (size_t i = 0; i < kernel.bindings.size(); ++i) {
    const std::string base = StrCat("%binding", i);
    out.Emit({".reg .b64"}, {base});
    out.Emit({"ld.param.u64"}, {base, StrCat("[argument", i, "]")});
    out.Emit({"cvta.to.global.u64"}, {base, base});
  }
  for (size_t i = 0; i < kernel.local_arrays.size(); ++i) {
    const ir::LocalArray& array = kernel.local_arrays[i];
    const int64_t bytes = int64_t{std::max(array.length, 1U)} * ItemSize(array.type);
    // Fragments want 32 bytes, and neighbours can be joined into vectors of 16. An alignment that
    // divides the size needs no padding, which the limit on local memory has not counted.
    const int64_t alignment = std::min<int64_t>(bytes & -bytes, array.is_private ? 16 : 32);
    out.Line(
        StrCat("  .", SpaceOf(array), " .align ", alignment, " .b8 array", i, "[", bytes, "];"));
    out.Emit({".reg .b32"}, {StrCat("%array", i)});
    out.Emit({"mov.u32"}, {StrCat("%array", i), StrCat("array", i)});
  }
}

std::string LocalAddress(Assembly& out, size_t array, ir::Id index) {
  const int size = ItemSize(out.kernel().local_arrays[array].type);
  const auto [rest, constant] = TakeConstants(out, index, 32);
  const bool is_wide = Bits(out.at(rest).type) == 64;
  if (is_wide) out.Emit({"cvt.u32.u64"}, {"%word", out.Register(rest)});
  out.Emit({"mad.lo.s32"}, {"%word", is_wide ? "%word" : out.Register(rest), StrCat(size),
                            StrCat("%array", array)});
  return StrCat("[%word+", constant * size, "]");
}

void EmitAccess(Assembly& out, ir::Id id) {
  switch (out.at(id).op) {
    case Op::kLoad: return EmitLoad(out, id);
    case Op::kStore: return EmitStore(out, id);
    case Op::kAtomic: return EmitAtomic(out, id);
    default: return EmitLocalAccess(out, id);
  }
}

}  // namespace sw::ptx
