#include "core/compiler/targets/ptx/assembly.h"

#include "absl/strings/str_cat.h"

namespace sw::ptx {
namespace {

using absl::StrAppend;
using absl::StrCat;

void AppendJoined(std::string& text, std::initializer_list<std::string_view> parts,
                  std::string_view separator) {
  std::string_view before;
  for (const std::string_view part : parts) {
    if (part.empty()) continue;
    StrAppend(&text, before, part);
    before = separator;
  }
}

const char* KindOf(DType type) {
  if (IsFloat(type)) return "f";
  return IsSigned(type) ? "s" : "u";
}

}  // namespace

std::string MemoryType(DType type) {
  if (ir::IsVector(type)) return type == ir::kWords2 ? "v2.u32" : "v4.u32";
  return StrCat(KindOf(type), Bits(type));
}

std::string RegisterType(DType type) { return StrCat(KindOf(type), Bits(type) == 64 ? 64 : 32); }

const char* BitsType(DType type) {
  if (type == DType::kBool) return "pred";
  return Bits(type) == 64 ? "b64" : "b32";
}

// The counts are those of the shape m16n16k16, whose float16 factors hold each element twice.
int Assembly::WordCount(ir::Id id) const {
  const DType type = at(id).type;
  if (ir::IsVector(type)) return ItemSize(type) / 4;
  if (!ir::IsFragment(type)) return 0;
  return type != ir::kSumFragment && kernel_.fragments.dtype == DType::kBfloat16 ? 4 : 8;
}

std::string Assembly::Word(ir::Id id, uint64_t word) { return StrCat("%w", id, "_", word); }

std::string Assembly::Register(ir::Id id) const {
  if (id == ir::kNoId) return "";
  if (const int count = WordCount(id); count > 0) {
    std::string list;
    for (int word = 0; word < count; ++word)
      StrAppend(&list, word == 0 ? "{" : ", ", Word(id, word));
    return list + "}";
  }
  const DType type = at(id).type;
  if (type == DType::kBool) return StrCat("%p", id);
  return StrCat(Bits(type) == 64 ? "%d" : "%r", id);
}

void Assembly::Emit(std::initializer_list<std::string_view> opcode,
                    std::initializer_list<std::string_view> operands, ir::Id guard) {
  lines_ += guard == ir::kNoId ? "  " : StrCat("  @%p", guard, " ");
  AppendJoined(lines_, opcode, ".");
  lines_ += ' ';
  AppendJoined(lines_, operands, ", ");
  lines_ += ";\n";
}

void Assembly::Line(std::string_view text) { StrAppend(&lines_, text, "\n"); }

void Assembly::Move(ir::Id target, ir::Id source) {
  const int count = WordCount(target);
  if (count == 0) Emit({"mov", BitsType(at(target).type)}, {Register(target), Register(source)});
  for (int word = 0; word < count; ++word) {
    Emit({"mov.b32"}, {Word(target, word), Word(source, word)});
  }
}

void Assembly::SetConstant(ir::Id target, uint64_t bits) {
  const int count = WordCount(target);
  for (int word = 0; word < count; ++word) Emit({"mov.b32"}, {Word(target, word), "0"});
  if (count > 0) return;
  const DType type = at(target).type;
  if (type == DType::kInt8) bits = static_cast<uint32_t>(static_cast<int8_t>(bits));
  if (type == DType::kInt16) bits = static_cast<uint32_t>(static_cast<int16_t>(bits));
  Emit({"mov", BitsType(type)}, {Register(target), StrCat("0x", absl::Hex(bits))});
}

std::string Assembly::Finish() const {
  const auto count = static_cast<ir::Id>(kernel_.instructions.size());
  std::string text = "  .reg .pred %test;\n  .reg .b16 %half;\n  .reg .b32 %word;\n";
  text += "  .reg .b64 %address;\n";
  for (const char* bank : {".pred %p<", ".b32 %r<", ".b64 %d<"}) {
    StrAppend(&text, "  .reg ", bank, count + 1, ">;\n");
  }
  for (ir::Id id = 0; id < count; ++id) {
    if (WordCount(id) > 0) StrAppend(&text, "  .reg .b32 %w", id, "_<", WordCount(id), ">;\n");
  }
  return text + lines_;
}

}  // namespace sw::ptx
