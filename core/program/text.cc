// A program as text, for people.

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "core/program/program.h"

namespace sw::program {
namespace {

std::string OperandText(const Instruction& instruction, Attributes::OperandIndex operand) {
  return operand.index < 0 ? "None" : absl::StrCat("%", instruction.operands[operand.index]);
}

template <typename Items, typename Format>
std::string Join(const Items& items, const Format& format) {
  return absl::StrJoin(items, ", ",
                       [&](std::string* out, const auto& item) { *out += format(item); });
}

std::string TupleText(const std::vector<std::string>& items) {
  return absl::StrCat("(", absl::StrJoin(items, ", "), items.size() == 1 ? ",)" : ")");
}

std::string SizesText(const Instruction& instruction, const Attributes::Sizes& sizes) {
  std::vector<std::string> items;
  for (const auto& each : sizes) {
    const auto* size = std::get_if<Attributes::OperandIndex>(&each);
    items.push_back(size != nullptr ? OperandText(instruction, *size)
                                    : absl::StrCat(std::get<int64_t>(each)));
  }
  return TupleText(items);
}

std::string ItemText(const Instruction& instruction, const Attributes::Item& item) {
  const auto operand_text = [&](Attributes::OperandIndex each) {
    return OperandText(instruction, each);
  };
  const auto sizes_text = [&](const Attributes::Sizes& each) {
    return SizesText(instruction, each);
  };
  const auto text = [&]<typename T>(const T& value) -> std::string {
    if constexpr (std::is_same_v<T, Attributes::OperandIndex>) {
      return operand_text(value);
    } else if constexpr (std::is_same_v<T, Attributes::OperandIndices>) {
      return absl::StrCat("[", Join(value, operand_text), "]");
    } else if constexpr (std::is_same_v<T, std::vector<Dims>>) {
      return absl::StrCat("[", Join(value, [](const Dims& dims) { return ToString(dims); }), "]");
    } else if constexpr (std::is_same_v<T, Dims>) {
      return ToString(value);
    } else if constexpr (std::is_same_v<T, Attributes::Sizes>) {
      return sizes_text(value);
    } else if constexpr (std::is_same_v<T, std::vector<Attributes::Sizes>>) {
      return absl::StrCat("[", Join(value, sizes_text), "]");
    } else if constexpr (std::is_same_v<T, DType>) {
      return Name(value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return absl::StrCat("'", absl::CEscape(value), "'");
    } else if constexpr (std::is_same_v<T, std::monostate>) {
      return "None";
    } else {
      return sw::ToText(Scalar(value));
    }
  };
  return std::visit(text, item);
}

std::string Declaration(const Program& program, ValueId id) {
  const Value& value = program.values[id];
  if (value.is_size()) return absl::StrCat("%", id, ": size");
  if (value.is_number)
    return absl::StrCat("%", id, IsComplex(value.dtype) ? ": complex" : ": float");
  return absl::StrCat("%", id, ": ", Name(value.dtype), ShapeText(value.shape));
}

const char* KindText(Parameter::Kind kind) {
  switch (kind) {
    case Parameter::Kind::kArray: return "argument";
    case Parameter::Kind::kCaptured: return "captured";
    case Parameter::Kind::kSize: return "size";
    default: return "number";
  }
}

std::string Declarations(const Program& program, const ValueIds& values) {
  return Join(values, [&](ValueId value) { return Declaration(program, value); });
}

// The last line is `ending`, with the results.
std::string BlockText(const Program& program, std::span<const Instruction> instructions,
                      const char* ending, std::span<const ValueId> results,
                      const std::string& indent) {
  std::string text;
  for (const Instruction& instruction : instructions) {
    text += indent;
    // The result of a write is its destination again.
    if (!instruction.results.empty() && instruction.attributes.destinations.empty()) {
      absl::StrAppend(&text, Declarations(program, instruction.results), " = ");
    }
    absl::StrAppend(&text, CallText(instruction), "\n");
    for (const Region& region : instruction.regions) {
      absl::StrAppend(
          &text, indent, "  region(", Declarations(program, region.parameters), "):\n",
          BlockText(program, region.instructions, "yield", region.results, indent + "    "));
    }
  }
  return absl::StrCat(text, indent, ending, results.empty() ? "" : " ",
                      Join(results, [](ValueId id) { return absl::StrCat("%", id); }), "\n");
}

}  // namespace

std::string CallText(const Instruction& instruction) {
  const Op& op = *instruction.op;
  std::vector<std::string> arguments;
  for (size_t i = 0; i < instruction.attributes.items.size(); ++i) {
    const Attributes::Item& item = instruction.attributes.items[i];
    if (std::holds_alternative<std::monostate>(item)) continue;
    const bool is_optional = i < op.parameters.size() && op.parameters[i].default_value != nullptr;
    arguments.push_back(is_optional ? absl::StrCat(op.parameters[i].name, "=") : "");
    arguments.back() += ItemText(instruction, item);
  }
  std::string text = absl::StrCat(op.name, "(", absl::StrJoin(arguments, ", "), ")");
  if (!instruction.attributes.destinations.empty()) {
    absl::StrAppend(&text, " -> ", Join(instruction.attributes.destinations, [&](auto operand) {
      return OperandText(instruction, operand);
    }));
  }
  return text;
}

std::string ToText(const Program& program) {
  std::string text;
  for (const Parameter& parameter : program.parameters) {
    absl::StrAppend(&text, Declaration(program, parameter.value), " = ", KindText(parameter.kind),
                    " ", parameter.index, "\n");
  }
  return text + BlockText(program, program.instructions, "return", program.outputs, "");
}

std::string ShapeText(DimSpan shape) {
  std::vector<std::string> extents;
  for (const int64_t extent : shape) extents.push_back(extent < 0 ? "?" : absl::StrCat(extent));
  return TupleText(extents);
}

}  // namespace sw::program
