// What a trace can tell about the contents of its arrays, from the instructions that made them:
// which are constant, and which are equal. Here %3 and %5 are equal if %0 and %1 share no memory:
//
//   %3 = greater(%0, 0)
//   copy(7) -> %1
//   %5 = greater(%0, 0)
//
// It looks only within the region that is being recorded, since what is made outside a loop may be
// written by a later instruction of the body in an earlier step.
#pragma once

#include <optional>
#include <vector>

#include "core/function/draft.h"

namespace sw {

class Provenance {
 public:
  // The contents of a value after so many instructions of the current region.
  struct Reading {
    program::ValueId value;
    size_t time;
  };
  // Pairs of values that must share no memory, which only a call can tell.
  using Assumptions = std::vector<std::pair<program::ValueId, program::ValueId>>;

  explicit Provenance(const Draft& draft) : draft_(draft) {}

  // For the draft's last instruction.
  void NoteInstruction();
  // For a captured array that nothing else can reach.
  void NoteConstant(program::ValueId value);

  // Computes the value now, if it is the same in every call. Otherwise null.
  Ref<View> Evaluate(program::ValueId value, Device& device) const;

  Reading ReadNow(program::ValueId value) const { return {value, Instructions().size()}; }
  // Nothing unless the two are sure to be equal under the assumptions.
  std::optional<Assumptions> ProveEqual(Reading a, Reading b) const;

 private:
  class Prover;

  enum class Memory : uint8_t {
    kUnknown,  // the state of a loop, say, which may be any earlier array
    kCallers,
    kNew,
  };

  struct Facts {
    size_t position = SIZE_MAX;    // of its instruction within its region
    std::optional<Memory> memory;  // of a result
    bool is_from_constants = false;
    bool is_written = false;  // kept for bases
  };

  const std::vector<program::Instruction>& Instructions() const;
  Facts FactsOf(program::ValueId value) const;
  // Both are null if there is none; the first also if it is in another region.
  const program::Instruction* DefinitionOf(program::ValueId value) const;
  const program::Parameter* ParameterOf(program::ValueId value) const;
  Memory MemoryOf(program::ValueId value) const;
  // The values that it is computed from, in order and with itself last; or none unless constant.
  std::vector<program::ValueId> ConstantSlice(program::ValueId value) const;

  const Draft& draft_;
  std::vector<Facts> facts_;  // by value
};

}  // namespace sw
