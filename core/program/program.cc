#include "core/program/program.h"

#include <algorithm>

namespace sw::program {
namespace {

class Verifier {
 public:
  explicit Verifier(const Program& program) : states_(program.values.size()) {}

  void Run(const Program& program) {
    for (const Parameter& parameter : program.parameters) Define(parameter.value);
    Check(program.instructions, program.outputs);
  }

 private:
  enum class State : uint8_t { kUndefined, kVisible, kOutOfScope };

  template <typename... Words>
  static void Require(bool holds, const Words&... words) {
    if (!holds) Fail(SW_INTERNAL, "the program is malformed: ", words...);
  }

  void Check(std::span<const Instruction> instructions, std::span<const ValueId> results) {
    for (const Instruction& instruction : instructions) {
      for (const ValueId value : instruction.operands) Use(value);
      CheckAttributes(instruction);
      for (const Region& region : instruction.regions) Check(region);
      for (const ValueId value : instruction.results) Define(value);
    }
    for (const ValueId value : results) Use(value);
  }

  void Check(const Region& region) {
    const size_t outer = visible_.size();
    for (const ValueId value : region.parameters) Define(value);
    Check(region.instructions, region.results);
    for (const ValueId value : std::span(visible_).subspan(outer)) {
      states_[value] = State::kOutOfScope;
    }
    visible_.resize(outer);
  }

  bool Is(ValueId value, State state) const {
    return value >= 0 && value < std::ssize(states_) && states_[value] == state;
  }

  void Define(ValueId value) {
    Require(Is(value, State::kUndefined), "%", value, " is defined twice, or has no type");
    states_[value] = State::kVisible;
    visible_.push_back(value);
  }

  void Use(ValueId value) const {
    Require(Is(value, State::kVisible), "%", value, " is used where it is not defined");
  }

  static void CheckAttributes(const Instruction& instruction) {
    const Op& op = *instruction.op;
    Require(instruction.attributes.items.size() >= op.parameters.size() || instruction.owner,
            op.name, " lacks attributes");
    Require(instruction.regions.empty() != (op.kind == Op::Kind::kControl), op.name,
            " has the wrong number of regions");
    const auto check = [&](Attributes::OperandIndex operand) {
      Require(operand.index < std::ssize(instruction.operands), op.name, " lacks operand ",
              operand.index);
    };
    for (const Attributes::Item& item : instruction.attributes.items) ForEachOperand(item, check);
    std::ranges::for_each(instruction.attributes.destinations, check);
  }

  std::vector<State> states_;
  std::vector<ValueId> visible_;
};

}  // namespace

ValueIds Instruction::Written() const {
  if (op->kind == Op::Kind::kLaunch) return operands;
  ValueIds written;
  if (op->kind == Op::Kind::kInPlace) written.push_back(operands.front());
  for (const Attributes::OperandIndex destination : attributes.destinations) {
    if (destination.index >= 0) written.push_back(operands[destination.index]);
  }
  for (const Region& region : regions) {
    for (const Instruction& inner : region.instructions) {
      std::ranges::copy(inner.Written(), std::back_inserter(written));
    }
  }
  return written;
}

void ForEachInstruction(std::span<const Instruction> instructions,
                        const std::function<void(const Instruction&)>& visit) {
  for (const Instruction& instruction : instructions) {
    visit(instruction);
    for (const Region& region : instruction.regions) ForEachInstruction(region.instructions, visit);
  }
}

bool Program::Writes() const {
  return std::ranges::any_of(
      instructions, [](const Instruction& instruction) { return !instruction.Written().empty(); });
}

uint64_t Program::Bytes() const {
  uint64_t bytes = (values.capacity() * sizeof(Value)) + (parameters.size() * sizeof(Parameter));
  ForEachInstruction(instructions, [&](const Instruction& instruction) {
    bytes += sizeof(Instruction) +
             ((2 * instruction.operands.size() + instruction.results.size()) * sizeof(ValueId));
  });
  return bytes;
}

void Verify(const Program& program) { Verifier(program).Run(program); }

}  // namespace sw::program
