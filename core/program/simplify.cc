// Common subexpression elimination by value numbering, and dead code elimination by liveness.
//
// Both reason about memory by bases. Which of the parameters overlap is only known at a call, so a
// write to one of them counts as a write to all.

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/base/hash_tables.h"
#include "core/program/program.h"

namespace sw::program {
namespace {

// Gives the same number to values that may share memory.
class Memories {
 public:
  explicit Memories(const Program& program) : of_(program.values.size()) {
    std::iota(of_.begin(), of_.end(), 0);
    for (const Parameter& parameter : program.parameters) {
      if (!program.values[parameter.value].is_number) of_[parameter.value] = callers();
    }
    for (size_t value = 0; value < of_.size(); ++value)
      of_[value] = of_[program.values[value].base];
  }

  int operator[](ValueId value) const { return of_[value]; }
  int callers() const { return static_cast<int>(of_.size()); }
  size_t count() const { return of_.size() + 1; }

 private:
  std::vector<int> of_;
};

class ValueNumbering {
 public:
  explicit ValueNumbering(Program& program)
      : program_(program),
        memory_(program),
        facts_(memory_.count()),
        replacement_(program.values.size()) {
    std::iota(replacement_.begin(), replacement_.end(), 0);
    for (const Instruction& instruction : program.instructions) {
      for (const ValueId value : instruction.Written()) facts_[memory_[value]].is_written = true;
    }
    for (const ValueId value : program.outputs) facts_[memory_[value]].is_returned = true;
  }

  void Run() {
    std::vector<Instruction> kept;
    for (Instruction& instruction : program_.instructions) {
      for (ValueId& operand : instruction.operands) operand = replacement_[operand];
      if (!TryReplace(instruction)) kept.push_back(std::move(instruction));
    }
    program_.instructions = std::move(kept);
    for (ValueId& output : program_.outputs) output = replacement_[output];
    for (Value& value : program_.values) value.base = replacement_[value.base];
  }

 private:
  struct Facts {
    bool is_written = false;
    bool is_returned = false;
    int version = 0;  // how often it has been written so far
  };

  // Replaces the results with those of an earlier instruction that has computed the same.
  bool TryReplace(const Instruction& instruction) {
    const ValueIds written = instruction.Written();
    for (const ValueId value : written) ++facts_[memory_[value]].version;
    if (!written.empty() || instruction.owner || !MayShareResults(instruction)) return false;
    std::string key = CallText(instruction);
    if (!IsView(instruction)) {
      for (const ValueId operand : instruction.operands) {
        absl::StrAppend(&key, " ", facts_[memory_[operand]].version);
      }
    }
    const auto [earlier, is_new] = seen_.try_emplace(std::move(key), instruction.results);
    if (is_new) return false;
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      replacement_[instruction.results[i]] = earlier->second[i];
    }
    return true;
  }

  // Whether all its results are sure to be views of its operands.
  bool IsView(const Instruction& instruction) const {
    return !instruction.op->copies_if_it_must &&
           std::ranges::all_of(instruction.results, [&](ValueId result) {
             return program_.values[result].base < instruction.results.front();
           });
  }

  // Two new arrays must stay two if a write, now or by the caller, could tell them apart.
  bool MayShareResults(const Instruction& instruction) const {
    return IsView(instruction) || std::ranges::none_of(instruction.results, [&](ValueId result) {
             const Facts& facts = facts_[memory_[result]];
             return facts.is_written || facts.is_returned;
           });
  }

  Program& program_;
  const Memories memory_;
  std::vector<Facts> facts_;  // by memory
  std::vector<ValueId> replacement_;
  HashMap<std::string, ValueIds> seen_;
};

// Going backwards, an instruction is live if a live one uses its results or reads what it writes.
void EliminateDeadCode(Program& program) {
  const Memories memory(program);
  std::vector<bool> is_used(program.values.size());
  std::vector<bool> is_read(memory.count());
  const auto use = [&](ValueId value) {
    is_used[value] = true;
    is_read[memory[value]] = true;
  };
  is_read[memory.callers()] = true;
  std::ranges::for_each(program.outputs, use);

  std::vector<Instruction> live;
  for (Instruction& instruction : program.instructions | std::views::reverse) {
    const bool is_live =
        instruction.may_fail ||
        std::ranges::any_of(instruction.results, [&](ValueId value) { return is_used[value]; }) ||
        std::ranges::any_of(instruction.Written(),
                            [&](ValueId value) { return is_read[memory[value]]; });
    if (!is_live) continue;
    std::ranges::for_each(instruction.operands, use);
    live.push_back(std::move(instruction));
  }
  program.instructions.assign(std::make_move_iterator(live.rbegin()),
                              std::make_move_iterator(live.rend()));
  program.instructions.shrink_to_fit();
}

}  // namespace

void Simplify(Program& program) {
  ValueNumbering(program).Run();
  EliminateDeadCode(program);
}

}  // namespace sw::program
