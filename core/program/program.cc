#include "core/program/program.h"

#include <algorithm>

namespace sw::program {
namespace {

Operand ValueOf(const Parameter& parameter, const Program& program,
                std::span<const Tensor> externals) {
  switch (parameter.kind) {
    case Parameter::Kind::kArray: return externals[parameter.index];
    case Parameter::Kind::kCaptured: return externals[program.array_arguments + parameter.index];
    case Parameter::Kind::kFloat: return Scalar(RuntimeFloat{parameter.index});
    default: return Scalar(RuntimeComplex{{parameter.index}, {parameter.index + 1}});
  }
}

class Verifier {
 public:
  explicit Verifier(const Program& program)
      : program_(program), is_defined_(program.values.size()) {}

  void Run() {
    for (const Parameter& parameter : program_.parameters) Define(parameter.value);
    for (const Instruction& instruction : program_.instructions) {
      std::ranges::for_each(instruction.operands, [&](ValueId value) { Use(value); });
      CheckAttributes(instruction);
      std::ranges::for_each(instruction.results, [&](ValueId value) { Define(value); });
    }
    std::ranges::for_each(program_.outputs, [&](ValueId value) { Use(value); });
  }

 private:
  template <typename... Words>
  static void Require(bool holds, const Words&... words) {
    if (!holds) Fail(SW_INTERNAL, "the program is malformed: ", words...);
  }

  bool Exists(ValueId value) const { return value >= 0 && value < std::ssize(is_defined_); }

  void Define(ValueId value) {
    Require(Exists(value) && !is_defined_[value], "%", value, " is defined twice, or has no type");
    is_defined_[value] = true;
    Use(program_.values[value].base);
  }

  void Use(ValueId value) const {
    Require(Exists(value) && is_defined_[value], "%", value, " is used before it is defined");
  }

  static void CheckAttributes(const Instruction& instruction) {
    const auto check = [&](Attributes::OperandIndex operand) {
      Require(operand.index < std::ssize(instruction.operands), instruction.op->name,
              " lacks operand ", operand.index);
    };
    const Attributes& attributes = instruction.attributes;
    Require(attributes.items.size() >= instruction.op->parameters.size() || instruction.owner,
            instruction.op->name, " lacks attributes");
    for (const Attributes::Item& item : attributes.items) {
      if (const auto* one = std::get_if<Attributes::OperandIndex>(&item)) check(*one);
      if (const auto* many = std::get_if<Attributes::OperandIndices>(&item)) {
        std::ranges::for_each(*many, check);
      }
    }
    std::ranges::for_each(attributes.destinations, check);
  }

  const Program& program_;
  std::vector<bool> is_defined_;
};

}  // namespace

ValueIds Instruction::Written() const {
  if (op->kind == Op::Kind::kLaunch) return operands;
  ValueIds written;
  if (op->kind == Op::Kind::kInPlace) written.push_back(operands.front());
  for (const Attributes::OperandIndex destination : attributes.destinations) {
    if (destination.index >= 0) written.push_back(operands[destination.index]);
  }
  return written;
}

bool Program::Writes() const {
  return std::ranges::any_of(
      instructions, [](const Instruction& instruction) { return !instruction.Written().empty(); });
}

uint64_t Program::Bytes() const {
  uint64_t bytes = (values.capacity() * sizeof(Value)) + (parameters.size() * sizeof(Parameter)) +
                   (instructions.capacity() * sizeof(Instruction));
  for (const Instruction& instruction : instructions) {
    bytes += (2 * instruction.operands.size() + instruction.results.size()) * sizeof(ValueId);
  }
  return bytes;
}

Operands AddToGraph(const Instruction& instruction, Graph& graph, std::span<const Operand> values) {
  const Op& op = *instruction.op;
  std::vector<Operand> operands;
  operands.reserve(instruction.operands.size());
  for (const ValueId operand : instruction.operands) operands.push_back(values[operand]);
  if (op.measure && !instruction.attributes.Measure(op, operands, graph).empty()) {
    Fail(SW_INVALID_STATE, "the shape of its result depends on the values of its arguments, so ",
         "it cannot be part of a fused function. Use where, or call it outside the function");
  }
  return instruction.attributes.Build(op, operands, {.graph = graph, .keeps_scalars = true});
}

std::vector<Operand> AddToGraph(const Program& program, Graph& graph,
                                std::span<const Tensor> externals) {
  std::vector<Operand> values(program.values.size(), Scalar());
  for (const Parameter& parameter : program.parameters) {
    values[parameter.value] = ValueOf(parameter, program, externals);
  }
  for (const Instruction& instruction : program.instructions) {
    Operands results = AddToGraph(instruction, graph, values);
    for (size_t i = 0; i < results.size(); ++i) {
      values[instruction.results[i]] = std::move(results[i]);
    }
  }
  return values;
}

void Verify(const Program& program) { Verifier(program).Run(); }

}  // namespace sw::program
