#include "core/compiler/targets/machine/kernel_facts.h"

#include <algorithm>
#include <optional>
#include <span>

#include "core/compiler/targets/host/uniformity.h"

namespace sw::machine {
namespace {

using ir::Id;
using ir::Op;
using Code = std::span<const ir::Instruction>;

void MatchBlocks(Code code, std::vector<Fact>& facts) {
  std::vector<Id> open;
  for (Id id = 0; id < std::ssize(code); ++id) {
    const Op op = code[id].op;
    facts[id].middle = facts[id].last = id;
    if (op == Op::kIf || op == Op::kLoop) open.push_back(id);
    if (op == Op::kElse || op == Op::kBreakUnless) facts[open.back()].middle = id;
    if (op != Op::kEndIf && op != Op::kEndLoop) continue;
    Fact& block = facts[open.back()];
    if (block.middle == open.back()) block.middle = id;
    block.last = id;
    open.pop_back();
  }
}

void FindIndexes(Code code, std::vector<Fact>& facts) {
  constexpr int kMostRepeated = 16;
  std::vector<int> sizes(code.size());  // of the tree of varying instructions that gives each
  for (Id id = 0; id < std::ssize(code); ++id) {
    if (!facts[id].varies) continue;
    sizes[id] = IsPure(code[id].op) && !IsFloat(code[id].type) ? 1 : kMostRepeated + 1;
    for (const Id operand : code[id].operands) {
      if (operand != ir::kNoId) sizes[id] = std::min(sizes[id] + sizes[operand], kMostRepeated + 1);
    }
    facts[id].is_index = sizes[id] <= kMostRepeated;
  }
}

// An index may be computed again wherever it is used, so its operands are needed as long as it is.
void FindLastUses(Code code, std::vector<Fact>& facts) {
  for (Id id = static_cast<Id>(code.size()); id-- > 0;) {
    const Id use = facts[id].is_index ? std::max(id, facts[id].last_use) : id;
    for (const Id operand : code[id].operands) {
      if (operand != ir::kNoId) facts[operand].last_use = std::max(facts[operand].last_use, use);
    }
  }
}

// Guesses whether a value is invariant in the loop that begins at `loop`. It assumes that a
// variable declared in the loop goes through the same values if it starts with the same one.
bool SeemsInvariant(Code code, Id value, Id loop, int& budget) {
  if (value < loop) return true;
  if (--budget <= 0) return false;
  const Op op = code[value].op;
  const bool follows_operands =
      IsPure(op) || op == Op::kVariable || (op == Op::kGet && code[value].operands[0] > loop);
  return follows_operands && std::ranges::all_of(code[value].operands, [&](Id operand) {
           return SeemsInvariant(code, operand, loop, budget);
         });
}

void FindRepeatedLoads(const ir::Kernel& kernel, std::vector<Fact>& facts) {
  const Code code = kernel.instructions;
  std::vector<Id> loops;
  for (Id id = 0; id < std::ssize(code); ++id) {
    const auto& [op, type, operands, imm] = code[id];
    if (op == Op::kLoop) loops.push_back(id);
    if (op == Op::kEndLoop) loops.pop_back();
    if (op == Op::kLoad && loops.size() >= 2 && kernel.bindings[imm].access == SW_ACCESS_READ) {
      int budget = 64;  // keeps compilation linear
      facts[id].repeats = SeemsInvariant(code, operands[0], loops[loops.size() - 2], budget);
    }
  }
}

// The constant that an integer is, if it is a small one.
std::optional<int> SmallConstant(const ir::Instruction& instruction) {
  constexpr uint64_t kLargest = 64;
  const bool is_small =
      instruction.op == Op::kConstant && IsInteger(instruction.type) && instruction.imm <= kLargest;
  return is_small ? std::optional(static_cast<int>(instruction.imm)) : std::nullopt;
}

// Recognises `i = first; while (i < end) { i += step; ... }`, and otherwise gives 0.
int MostTrips(Code code, Id loop, const Fact& fact) {
  if (code[fact.middle].op != Op::kBreakUnless) return 0;
  const ir::Instruction& test = code[code[fact.middle].operands[0]];
  if (test.op != Op::kLess || code[test.operands[0]].op != Op::kGet) return 0;
  const Id counter = code[test.operands[0]].operands[0];
  const auto sets_counter = [&](const ir::Instruction& instruction) {
    return instruction.op == Op::kSet && instruction.operands[0] == counter;
  };
  const Code body = code.subspan(fact.middle, fact.last - fact.middle);
  const auto update = std::ranges::find_if(
      body, [&](const auto& each) { return sets_counter(each) || each.op == Op::kIf; });
  if (update == body.end() || !sets_counter(*update) ||
      std::ranges::count_if(code, sets_counter) != 1 ||
      std::ranges::count(code.subspan(loop, fact.last - loop), Op::kLoop, &ir::Instruction::op) >
          1) {
    return 0;
  }
  const ir::Instruction& next = code[update->operands[1]];
  if (next.op != Op::kAdd || next.operands[0] != test.operands[0]) return 0;
  const std::optional<int> first = SmallConstant(code[code[counter].operands[0]]);
  const std::optional<int> end = SmallConstant(code[test.operands[1]]);
  const int step = SmallConstant(code[next.operands[1]]).value_or(0);
  return first && end && step > 0 ? std::max((*end - *first + step - 1) / step, 1) : 0;
}

bool SeemsConsecutive(const ir::Instruction& instruction, const std::vector<Fact>& facts) {
  const auto is = [&](int operand) {
    return facts[instruction.operands[operand]].seems_consecutive;
  };
  if (!IsInteger(instruction.type)) return false;
  switch (instruction.op) {
    case Op::kLocalId: return true;
    case Op::kAdd:
    case Op::kMin:
    case Op::kMax: return is(0) != is(1);
    case Op::kSelect: return is(1) || is(2);
    case Op::kSub:
    case Op::kRem:
    case Op::kAnd:
    case Op::kConvert:
    case Op::kBitcast:
    case Op::kVariable:
    case Op::kGet: return is(0);
    default: return false;
  }
}

}  // namespace

std::vector<Fact> FindFacts(const ir::Kernel& kernel, const std::vector<Id>& racy_loads) {
  const Code code = kernel.instructions;
  const std::vector<bool> varying = host::FindVarying(kernel, racy_loads);
  std::vector<Fact> facts(code.size());
  for (size_t id = 0; id < code.size(); ++id) {
    const auto& [op, type, operands, imm] = code[id];
    facts[id].varies =
        varying[id] || (op == Op::kLocalStore && kernel.local_arrays[imm].is_private);
    facts[id].seems_consecutive = SeemsConsecutive(code[id], facts);
  }
  MatchBlocks(code, facts);
  for (Id id = 0; id < std::ssize(code); ++id) {
    if (code[id].op == Op::kLoop) facts[id].most_trips = MostTrips(code, id, facts[id]);
  }
  FindIndexes(code, facts);
  FindLastUses(code, facts);
  FindRepeatedLoads(kernel, facts);
  return facts;
}

}  // namespace sw::machine
