// Common subexpression elimination by value numbering, and dead code elimination by liveness.
//
// Both reason about memory by bases. Which of the parameters overlap is only known at a call, so a
// write to one of them counts as a write to all. So it is with the arrays that go into and come out
// of a loop or a choice, which may pass them on in any order.

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/base/hash_tables.h"
#include "core/program/primitives.h"
#include "core/program/program.h"

namespace sw::program {
namespace {

// Gives the same number to values that may share memory.
class Memories {
 public:
  explicit Memories(const Program& program) : program_(program), of_(program.values.size() + 1) {
    std::iota(of_.begin(), of_.end(), 0);
    for (ValueId value = 0; value < callers(); ++value) Join(program.values[value].base, value);
    for (const Parameter& parameter : program.parameters) Join(callers(), parameter.value);
    ForEachInstruction(program.instructions, [&](const Instruction& instruction) {
      if (!instruction.regions.empty()) JoinAllOf(instruction);
    });
    for (int i = 0; i < callers(); ++i) of_[i] = Find(i);
  }

  int operator[](ValueId value) const { return of_[value]; }
  int callers() const { return static_cast<int>(of_.size()) - 1; }
  size_t count() const { return of_.size(); }

 private:
  // Union-find with path halving. The highest number stands for its set, so the callers' does.
  int Find(int value) {
    while (of_[value] != value) {
      of_[value] = of_[of_[value]];
      value = of_[value];
    }
    return value;
  }

  void Join(int set, ValueId value) {
    if (program_.values[value].is_number) return;
    const int a = Find(set);
    const int b = Find(value);
    of_[std::min(a, b)] = std::max(a, b);
  }

  void JoinAllOf(const Instruction& instruction) {
    std::optional<ValueId> first;
    const auto join = [&](const ValueIds& values) {
      for (const ValueId value : values) {
        if (!first && !program_.values[value].is_number) first = value;
        if (first) Join(*first, value);
      }
    };
    join(instruction.operands);
    join(instruction.results);
    for (const Region& region : instruction.regions) {
      join(region.parameters);
      join(region.results);
    }
  }

  const Program& program_;
  std::vector<int> of_;
};

// Turns a dynamic view into a copy where nothing could tell the two apart: its memory is never
// written, and no output may be a view of it. A copy becomes a loop's state without a wait.
class ViewsToCopies {
 public:
  explicit ViewsToCopies(Program& program)
      : program_(program),
        memory_(program),
        is_written_(memory_.count()),
        sources_(program.values.size()),
        is_returned_(program.values.size()) {
    ForEachInstruction(program.instructions, [&](const Instruction& instruction) {
      instruction.regions.empty() ? NoteOp(instruction) : NoteControl(instruction);
    });
    std::vector<ValueId> pending = program.outputs;
    while (!pending.empty()) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (is_returned_[value]) continue;
      is_returned_[value] = true;
      pending.insert(pending.end(), sources_[value].begin(), sources_[value].end());
    }
  }

  void Run(std::vector<Instruction>& instructions) {
    for (Instruction& instruction : instructions) {
      for (Region& region : instruction.regions) Run(region.instructions);
      if (instruction.op != &OpOf(Primitive::kViewIndex)) continue;
      const ValueId view = instruction.results.front();
      if (is_written_[memory_[view]] || is_returned_[view]) continue;
      instruction.op = &FindOp("index");
      program_.values[view].base = view;
    }
  }

 private:
  void NoteOp(const Instruction& instruction) {
    for (const ValueId value : instruction.Written()) is_written_[memory_[value]] = true;
    for (const ValueId result : instruction.results) {
      if (program_.values[result].base == result) continue;
      for (const ValueId operand : instruction.operands) {
        if (memory_[operand] == memory_[result]) sources_[result].push_back(operand);
      }
    }
  }

  // The state is the last of the operands, and of a region's parameters.
  void NoteControl(const Instruction& instruction) {
    const size_t count = instruction.results.size();
    const auto flow = [&](const ValueIds& from, const ValueIds& to) {
      if (from.size() < count || to.size() < count) return;
      for (size_t i = 1; i <= count; ++i)
        sources_[to[to.size() - i]].push_back(from[from.size() - i]);
    };
    flow(instruction.operands, instruction.results);
    for (const Region& region : instruction.regions) {
      flow(region.results, instruction.results);
      flow(instruction.results, region.parameters);
    }
  }

  Program& program_;
  const Memories memory_;
  std::vector<bool> is_written_;   // by memory
  std::vector<ValueIds> sources_;  // by value: those that it may be a view of
  std::vector<bool> is_returned_;  // by value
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
    Visit(program_.instructions, program_.outputs);
    for (Value& value : program_.values) value.base = replacement_[value.base];
  }

 private:
  struct Facts {
    bool is_written = false;
    bool is_returned = false;
    int version = 0;  // how often it has been written so far
  };

  void Visit(std::vector<Instruction>& instructions, std::span<ValueId> results) {
    std::vector<Instruction> kept;
    for (Instruction& instruction : instructions) {
      for (ValueId& operand : instruction.operands) operand = replacement_[operand];
      // A loop's writes count before its body too, since a later step sees them.
      const ValueIds written = instruction.Written();
      for (const ValueId value : written) ++facts_[memory_[value]].version;
      for (Region& region : instruction.regions) Visit(region);
      const bool is_pure = written.empty() && !instruction.owner && instruction.regions.empty();
      if (!is_pure || !TryReplace(instruction)) kept.push_back(std::move(instruction));
    }
    instructions = std::move(kept);
    for (ValueId& result : results) result = replacement_[result];
  }

  void Visit(Region& region) {
    seen_.emplace_back();
    Visit(region.instructions, region.results);
    seen_.pop_back();
  }

  // Replaces the results with those of an earlier instruction that has computed the same.
  bool TryReplace(const Instruction& instruction) {
    if (!MayShareResults(instruction)) return false;
    std::string key = CallText(instruction);
    // A view does not depend on the contents of its array, but may on those of an index.
    for (const ValueId operand :
         instruction.operands | std::views::drop(IsView(instruction) ? 1 : 0)) {
      absl::StrAppend(&key, " ", facts_[memory_[operand]].version);
    }
    for (const auto& scope : seen_) {
      const auto earlier = scope.find(key);
      if (earlier == scope.end()) continue;
      for (size_t i = 0; i < instruction.results.size(); ++i) {
        replacement_[instruction.results[i]] = earlier->second[i];
      }
      return true;
    }
    seen_.back().emplace(std::move(key), instruction.results);
    return false;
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
  std::vector<HashMap<std::string, ValueIds>> seen_{1};  // for each open region, and the program
};

// Going backwards, an instruction is live if a live one uses its results or reads what it writes.
class DeadCodeElimination {
 public:
  explicit DeadCodeElimination(const Program& program)
      : memory_(program), is_used_(program.values.size()), is_read_(memory_.count()) {
    is_read_[memory_.callers()] = true;
  }

  void Run(std::vector<Instruction>& instructions, std::span<const ValueId> results) {
    for (const ValueId value : results) Use(value);
    std::vector<Instruction> live;
    for (Instruction& instruction : instructions | std::views::reverse) {
      if (!IsLive(instruction)) continue;
      for (const ValueId value : instruction.operands) Use(value);
      // The next step of a loop may read whatever this one writes.
      for (const ValueId value : instruction.Written()) is_read_[memory_[value]] = true;
      for (Region& region : instruction.regions) Run(region.instructions, region.results);
      live.push_back(std::move(instruction));
    }
    instructions.assign(std::make_move_iterator(live.rbegin()),
                        std::make_move_iterator(live.rend()));
    instructions.shrink_to_fit();
  }

 private:
  void Use(ValueId value) {
    is_used_[value] = true;
    is_read_[memory_[value]] = true;
  }

  bool IsLive(const Instruction& instruction) const {
    return instruction.may_fail ||
           std::ranges::any_of(instruction.results,
                               [&](ValueId value) { return is_used_[value]; }) ||
           std::ranges::any_of(instruction.Written(),
                               [&](ValueId value) { return is_read_[memory_[value]]; });
  }

  const Memories memory_;
  std::vector<bool> is_used_;
  std::vector<bool> is_read_;  // by memory
};

}  // namespace

void Simplify(Program& program) {
  ViewsToCopies(program).Run(program.instructions);
  ValueNumbering(program).Run();
  DeadCodeElimination(program).Run(program.instructions, program.outputs);
}

}  // namespace sw::program
