// Prints the IR as text, for dumps.

#include <algorithm>
#include <bit>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/compiler/ir/ir.h"

namespace sw::ir {
namespace {

// In the order of Op, each followed by a space.
constexpr std::string_view kNames =
    "constant param group_id local_id load store local_load local_store barrier atomic variable "
    "get set if else end_if loop break_unless end_loop team_reduce shuffle_xor fragment_load "
    "fragment_store add sub mul div "
    "rem pow min max neg abs fma floor sqrt exp log tanh expm1 log1p log2 log10 sin cos tan "
    "asin acos atan sinh cosh asinh acosh atanh erf atan2 hypot and or xor not shift_left "
    "shift_right equal not_equal less less_equal select convert decode_half encode_half "
    "bitcast extract insert fragment_mul_add ";
static_assert(std::ranges::count(kNames, ' ') == static_cast<int>(Op::kFragmentMulAdd) + 1);

std::string_view NameOf(Op op) {
  std::string_view rest = kNames;
  for (int i = 0; i < static_cast<int>(op); ++i) rest.remove_prefix(rest.find(' ') + 1);
  return rest.substr(0, rest.find(' '));
}

const char* TypeName(DType type) {
  if (IsVector(type)) return type == kWords2 ? "words2" : "words4";
  if (!IsFragment(type)) return Name(type);
  if (type == kSumFragment) return "sum_fragment";
  return type == kLeftFragment ? "left_fragment" : "right_fragment";
}

std::string ConstantText(DType type, uint64_t bits) {
  if (type == DType::kFloat64) return absl::StrCat(std::bit_cast<double>(bits));
  if (type == DType::kFloat32)
    return absl::StrCat(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (!IsSigned(type)) return absl::StrCat(bits);
  const int unused = 64 - Bits(type);
  return absl::StrCat(static_cast<int64_t>(bits << unused) >> unused);
}

std::string ImmediateText(const Instruction& instruction) {
  const uint64_t imm = instruction.imm;
  switch (instruction.op) {
    case Op::kConstant: return ConstantText(instruction.type, imm);
    case Op::kParam:
    case Op::kGroupId:
    case Op::kLocalId:
    case Op::kExtract:
    case Op::kInsert:
    case Op::kShuffleXor: return absl::StrCat(imm);
    case Op::kFragmentLoad:
    case Op::kFragmentStore: {
      const FragmentPlace place = FragmentPlace::Decode(imm);
      return absl::StrCat("local", place.array, place.is_column_major ? " columns " : " rows ",
                          place.pitch, " apart");
    }
    case Op::kLoad:
    case Op::kStore: return absl::StrCat("binding", imm);
    case Op::kLocalLoad:
    case Op::kLocalStore: return absl::StrCat("local", imm);
    case Op::kTeamReduce: {
      const TeamReduction reduction = TeamReduction::Decode(imm);
      return absl::StrCat(NameOf(reduction.combine), " of ", reduction.team_size);
    }
    case Op::kAtomic: {
      constexpr std::array kKinds = {"add", "min", "max", "exchange", "compare_exchange"};
      const Atomic atomic = Atomic::Decode(imm);
      return absl::StrCat(kKinds[static_cast<size_t>(atomic.kind)],
                          atomic.is_local ? " local" : " binding", atomic.array);
    }
    default: return {};
  }
}

void AppendInstruction(std::string& text, const Instruction& instruction, size_t id) {
  if (instruction.type != DType::kNone)
    absl::StrAppend(&text, "%", id, ": ", TypeName(instruction.type), " = ");
  absl::StrAppend(&text, NameOf(instruction.op));
  const std::string immediate = ImmediateText(instruction);
  if (!immediate.empty()) absl::StrAppend(&text, " ", immediate);
  for (const Id operand : instruction.operands) {
    if (operand != kNoId) absl::StrAppend(&text, " %", operand);
  }
  text += '\n';
}

}  // namespace

std::string ToText(const Kernel& kernel) {
  std::string text = absl::StrCat("workgroup ", absl::StrJoin(kernel.workgroup_size, " x "), "\n");
  for (size_t i = 0; i < kernel.local_arrays.size(); ++i) {
    const LocalArray& array = kernel.local_arrays[i];
    absl::StrAppend(&text, "local", i, ": ", TypeName(array.type), "[", array.length, "]",
                    array.is_private ? " private\n" : "\n");
  }
  size_t depth = 0;
  for (size_t id = 0; id < kernel.instructions.size(); ++id) {
    const Op op = kernel.instructions[id].op;
    if (op == Op::kElse || op == Op::kEndIf || op == Op::kEndLoop) --depth;
    text.append(2 * depth, ' ');
    AppendInstruction(text, kernel.instructions[id], id);
    if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) ++depth;
  }
  return text;
}

}  // namespace sw::ir
