// What all parts of the vectoriser share while they write one kernel.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/targets/host/masked.h"
#include "core/compiler/targets/machine/forms.h"
#include "core/compiler/targets/machine/kernel_facts.h"
#include "core/compiler/targets/machine/module.h"

namespace sw::machine {

// A mask fits one general register.
inline constexpr int kMostLanes = 64;

// An operand of one of the interpreter's loops. See host::Call.
struct LoopOperand {
  Ssa pointer;
  int step = 0;
};

// Where a value or a variable lies between the strips that use it.
struct Home {
  Ssa variable;               // for a scalar, or for the lanes of a workgroup that is one strip
  int64_t frame_offset = -1;  // otherwise, of an element for each lane
};

class Context {
 public:
  Context(const ir::Kernel& kernel, const InstructionSet& set, std::vector<ir::Id> racy_loads);

  const ir::Instruction& operator[](ir::Id id) const { return kernel.instructions[id]; }
  int group_size() const { return static_cast<int>(kernel.workgroup_size[0]); }

  Ssa Binding(uint64_t number) const { return bindings_[number]; }
  Ssa LocalArray(uint64_t number) { return InFrame(array_offsets_[number]); }
  // A private array has a row for each index, with an element for each lane.
  int64_t PrivatePitch() const;
  Ssa Param(DType type, uint64_t offset);
  Ssa OuterGroupId(uint64_t axis);

  // `has_lanes` tells whether the work-items may have values of their own.
  const Home& HomeOf(ir::Id id, bool has_lanes);
  // Whose home holds what a team reduces: its own, or its operand's if that is kept anyway.
  ir::Id ReducedHome(ir::Id reduction) const;
  Ssa InFrame(int64_t offset);
  // Memory in the frame, which may be cleared before the first workgroup of a range.
  Ssa NewTable(int64_t bytes, bool is_cleared);

  // Room for the widest strip, to pass it to a loop. There are four.
  Ssa Scratch(int number);
  LoopOperand InScratch(int number, const Ssa& value);
  void Call(const host::Primitive& loop, const Ssa& out, std::span<const LoopOperand> in,
            const Ssa& count);
  // Without a mask, all lanes are active.
  void Call(host::MaskedLoop loop, const Ssa& out, std::span<const LoopOperand> in, int lanes,
            const Ssa& mask);

  // Counts so many instructions as done, and polls the stop token once there have been enough.
  void Poll(int64_t instructions);

  Module Finish() &&;

  const ir::Kernel& kernel;
  const InstructionSet& set;
  const std::vector<Fact> facts;
  Assembly a;
  // The forms of the values that are known for the whole workgroup, outside any strip.
  std::vector<Form> group_values;
  // If the workgroup is one strip, its width. Its values then stay in registers throughout.
  int single_strip = 0;
  // Whether the current region has so many lanes that its stores may bypass the caches. In a short
  // run, the partial lines at the ends would bring the others in too.
  Ssa is_long_run;
  bool bypasses_cache = false;
  bool has_scalar_code = false;
  // Uniform loads that may give each strip another value if the kernel has a race. A bounds check
  // and its access must agree even then, so a kernel that adds any is written again.
  std::vector<ir::Id> racy_loads;

 private:
  int64_t Allocate(int64_t bytes);
  Ssa FromEnvironment(Type type, size_t offset);
  Ssa Function(AnyFunction function);
  Ssa SetUpCall(const Ssa& out, std::span<const LoopOperand> in);

  int64_t frame_bytes_;
  std::vector<Ssa> bindings_;
  std::vector<int64_t> array_offsets_;
  std::vector<Home> homes_;
  std::vector<AnyFunction> functions_;
  Ssa constants_;
  Ssa until_poll_;
};

// The arguments of the entry function that number its workgroups.
Ssa FirstGroup();
Ssa EndOfGroups();

// Bools lie in memory as bytes.
inline DType StoredAs(DType type) { return type == DType::kBool ? DType::kUint8 : type; }

}  // namespace sw::machine
