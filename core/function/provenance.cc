#include "core/function/provenance.h"

#include <algorithm>
#include <set>

#include "core/base/hash_tables.h"
#include "core/compiler/codegen/fit_workgroups.h"
#include "core/device/device.h"
#include "core/function/signature.h"
#include "core/plan/plan.h"
#include "core/program/dynamic_view.h"
#include "core/program/primitives.h"

namespace sw {
namespace {

using program::Instruction;
using program::ValueId;

// Whether its results are a function of its operands' contents, and it changes nothing.
bool IsPure(const Instruction& instruction) {
  return instruction.regions.empty() && !instruction.owner && !instruction.op->is_uninitialized &&
         instruction.op != &OpOf(program::Primitive::kAllocate) && instruction.Written().empty();
}

// Whether they differ at most in their operands.
bool AreAlike(const Instruction& a, const Instruction& b) {
  if (a.op != b.op || a.operands.size() != b.operands.size() || !IsPure(a) || !IsPure(b)) {
    return false;
  }
  Instruction renamed = b;
  renamed.operands = a.operands;
  return CallText(a) == CallText(renamed);
}

}  // namespace

class Provenance::Prover {
 public:
  explicit Prover(const Provenance& known) : known_(known) {}

  bool AreEqual(Reading a, Reading b, int depth = 0) {
    constexpr int kDeepest = 256;
    if (a.value == b.value) return IsUnchanged(a.value, a.time, b.time);
    const Instruction* first = known_.DefinitionOf(a.value);
    const Instruction* second = known_.DefinitionOf(b.value);
    if (first == nullptr || second == nullptr || depth == kDeepest) return false;
    const size_t first_time = known_.FactsOf(a.value).position;
    const size_t second_time = known_.FactsOf(b.value).position;
    if (!IsUnchanged(a.value, first_time, a.time) || !IsUnchanged(b.value, second_time, b.time)) {
      return false;
    }
    // A failure ends the proof, so a pair that was met before is equal.
    if (!met_.emplace(a.value, b.value).second) return true;
    if (a.value - first->results.front() != b.value - second->results.front()) return false;
    return AreAlike(*first, *second) &&
           std::ranges::equal(first->operands, second->operands, [&](ValueId x, ValueId y) {
             return AreEqual({x, first_time}, {y, second_time}, depth + 1);
           });
  }

  Assumptions assumptions() const { return {assumptions_.begin(), assumptions_.end()}; }

 private:
  bool IsUnchanged(ValueId value, size_t one_time, size_t other_time) {
    const std::vector<program::Value>& values = known_.draft_.program.values;
    if (values[value].is_number) return true;
    for (size_t i = std::min(one_time, other_time); i < std::max(one_time, other_time); ++i) {
      const Instruction& instruction = known_.Instructions()[i];
      for (const ValueId written : instruction.Written()) {
        if (values[written].base == values[value].base) return false;
        if (!MayAlias(written, value) && !MayAlias(value, written)) continue;
        // What a region writes cannot be named outside it.
        if (!instruction.regions.empty()) return false;
        assumptions_.emplace(written, value);
      }
    }
    return true;
  }

  // For values with different bases.
  bool MayAlias(ValueId a, ValueId b) const {
    const Memory first = known_.MemoryOf(a);
    const Memory second = known_.MemoryOf(b);
    if (first != Memory::kUnknown) return first == Memory::kCallers && second == Memory::kCallers;
    return second != Memory::kNew || known_.draft_.program.values[b].base < a;
  }

  const Provenance& known_;
  std::set<std::pair<ValueId, ValueId>> met_;
  std::set<std::pair<ValueId, ValueId>> assumptions_;
};

void Provenance::NoteInstruction() {
  const std::vector<program::Value>& values = draft_.program.values;
  const Instruction& instruction = Instructions().back();
  facts_.resize(values.size());
  for (const ValueId value : instruction.Written()) facts_[values[value].base].is_written = true;
  const auto is_from_constants = [&](ValueId value) { return facts_[value].is_from_constants; };
  const bool is_constant =
      std::ranges::all_of(instruction.operands, is_from_constants) && IsPure(instruction);
  for (const ValueId result : instruction.results) {
    Memory memory = instruction.regions.empty() ? Memory::kNew : Memory::kUnknown;
    for (const ValueId operand : instruction.operands) {
      if (values[operand].base != values[result].base) continue;
      memory = std::min(memory, MemoryOf(operand));
    }
    facts_[result] = {Instructions().size() - 1, memory, is_constant && !values[result].is_number};
  }
}

void Provenance::NoteConstant(ValueId value) {
  facts_.resize(draft_.program.values.size());
  facts_[value].is_from_constants = true;
}

std::vector<ValueId> Provenance::ConstantSlice(ValueId value) const {
  std::set<ValueId> slice = {value};
  // Operands come before their results, so going backwards meets each that is added.
  for (auto next = slice.rbegin(); next != slice.rend(); ++next) {
    const ValueId each = *next;
    if (!FactsOf(each).is_from_constants || FactsOf(draft_.program.values[each].base).is_written) {
      return {};
    }
    if (ParameterOf(each) != nullptr) continue;
    const Instruction* definition = DefinitionOf(each);
    if (definition == nullptr) return {};
    slice.insert(definition->operands.begin(), definition->operands.end());
  }
  return {slice.begin(), slice.end()};
}

Ref<View> Provenance::Evaluate(ValueId value, Device& device) const {
  const std::vector<ValueId> slice = ConstantSlice(value);
  if (slice.empty()) return {};
  Views captured;
  for (const ValueId each : slice) {
    if (const program::Parameter* parameter = ParameterOf(each)) {
      captured.push_back(draft_.program.captured[parameter->index].view.get());
    }
  }
  const auto make_plan = [&](const DeviceTraits& traits) {
    Graph graph(traits, 0);
    const std::vector<Tensor> externals = AddExternals(graph, captured, {});
    program::DynamicViews views(graph);
    HashMap<ValueId, program::Placed> built;
    auto external = externals.begin();
    for (const ValueId each : slice) {
      const Instruction* definition = DefinitionOf(each);
      if (definition == nullptr) {
        built.emplace(each, program::Placed{*external++});
        continue;
      }
      program::PlacedValues operands;
      for (const ValueId operand : definition->operands) operands.push_back(built.at(operand));
      const program::PlacedValues results =
          views.Build(*definition->op, definition->attributes, operands, {graph});
      built.emplace(each, results[each - definition->results.front()]);
    }
    return MakeRef<Plan>(device, graph, externals, Operands(views.Gather(built.at(value))));
  };
  const Ref<Plan> plan = WithFittingWorkgroups(device.traits(), make_plan);
  return Ref<View>::Retain(
      ObjectIn<View>(plan->Run(StreamFor(device, nullptr), captured, {}, "")[0]));
}

std::optional<Provenance::Assumptions> Provenance::ProveEqual(Reading a, Reading b) const {
  Prover prover(*this);
  return prover.AreEqual(a, b) ? std::optional(prover.assumptions()) : std::nullopt;
}

const std::vector<Instruction>& Provenance::Instructions() const {
  return draft_.open.empty() ? draft_.program.instructions : draft_.open.back().region.instructions;
}

Provenance::Facts Provenance::FactsOf(ValueId value) const {
  return value < std::ssize(facts_) ? facts_[value] : Facts();
}

const Instruction* Provenance::DefinitionOf(ValueId value) const {
  const size_t position = FactsOf(value).position;
  if (position >= Instructions().size()) return nullptr;
  const Instruction& instruction = Instructions()[position];
  return std::ranges::count(instruction.results, value) > 0 ? &instruction : nullptr;
}

const program::Parameter* Provenance::ParameterOf(ValueId value) const {
  const std::vector<program::Parameter>& parameters = draft_.program.parameters;
  const auto found = std::ranges::lower_bound(parameters, value, {}, &program::Parameter::value);
  return found != parameters.end() && found->value == value ? &*found : nullptr;
}

Provenance::Memory Provenance::MemoryOf(ValueId value) const {
  if (const std::optional<Memory> memory = FactsOf(value).memory) return *memory;
  return ParameterOf(value) != nullptr ? Memory::kCallers : Memory::kUnknown;
}

}  // namespace sw
