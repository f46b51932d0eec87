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

std::string ItemText(const Instruction& instruction, const Attributes::Item& item) {
  const auto operand_text = [&](Attributes::OperandIndex each) {
    return OperandText(instruction, each);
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
  if (value.is_number)
    return absl::StrCat("%", id, IsComplex(value.dtype) ? ": complex" : ": float");
  return absl::StrCat("%", id, ": ", Name(value.dtype), ToString(value.shape));
}

const char* KindText(Parameter::Kind kind) {
  switch (kind) {
    case Parameter::Kind::kArray: return "argument";
    case Parameter::Kind::kCaptured: return "captured";
    default: return "number";
  }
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
  for (const Instruction& instruction : program.instructions) {
    // The result of a write is its destination again.
    if (!instruction.results.empty() && instruction.attributes.destinations.empty()) {
      const auto declare = [&](ValueId value) { return Declaration(program, value); };
      absl::StrAppend(&text, Join(instruction.results, declare), " = ");
    }
    absl::StrAppend(&text, CallText(instruction), "\n");
  }
  const std::string outputs =
      Join(program.outputs, [](ValueId id) { return absl::StrCat("%", id); });
  return absl::StrCat(text, outputs.empty() ? "return" : "return ", outputs, "\n");
}

}  // namespace sw::program
