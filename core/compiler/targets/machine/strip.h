// Writes statements for one strip: consecutive work-items, each in a lane of the same vectors.
//
// Divergent control flow is predicated. A mask says which lanes are active, arithmetic runs on all
// of them, and only side effects heed the mask. No block runs without an active lane. In a strip
// of one lane every value is a scalar, so the same code writes real branches.
#pragma once

#include <vector>

#include "core/compiler/targets/machine/accesses.h"

namespace sw::machine {

// What a strip's code does, as far as the choice of its width cares.
struct StripProfile {
  // Estimates of the cycles for each work-item, with the work in loops counted many times.
  double scalar_cost = 0;
  double irregular_cost = 0;  // of what a vector takes lane by lane
  double divergent_cost = 0;  // the part of the scalar cost that lies in divergent loops
  bool has_calls = false;     // whose cost more lanes would share
  // The fewest lanes in a row of a workgroup that has several axes.
  int row_lanes = kMostLanes;
};

class Strip {
 public:
  // The lanes from `first` on, of which only those in the mask exist if there is one. `is_aligned`
  // tells whether `first` is a multiple of their number.
  Strip(Context& context, Linear first, int lanes, Ssa mask, bool is_aligned);
  // A strip that stands for the whole workgroup, and so can only run uniform statements. Its
  // results become the context's `group_values`.
  explicit Strip(Context& context);

  void Run(ir::Id statement);

  // For a varying variable from an earlier region.
  void Fetch(ir::Id variable);
  // Leaves a value or a variable in its home, for later regions.
  void Keep(ir::Id id);
  // Ends the strip.
  void Flush();

  const StripProfile& profile() const { return profile_; }

  // What a uniform variable or a kept uniform value is now.
  static Form ReadScalar(Context& context, ir::Id id);

 private:
  // ---- Values ----
  Form ValueOf(ir::Id id);
  Ssa Plain(const Form& form);
  Ssa Vector(const Form& form) { return a_.Splat(Plain(form), lanes_); }
  Form Evaluate(ir::Id id);
  Form SplitLocalId(const ir::Instruction& instruction);
  Ssa LoadHome(ir::Id id);
  void StoreHome(ir::Id id, const Ssa& value);

  // ---- Variables ----
  bool IsInLanes(ir::Id variable) const;
  Ssa AddressOf(ir::Id variable);
  Form Get(ir::Id variable);
  void Set(ir::Id variable, const Form& value, const Ssa& mask);

  // ---- Control flow ----
  void RunBlock(ir::Id before, ir::Id after);
  void RunWhere(const Ssa& mask, ir::Id before, ir::Id after, Assembly::Odds odds);
  bool IsWorthUnmasking(ir::Id id) const;
  void RunGuarded(const Form& prefix, ir::Id before, ir::Id after);
  void If(ir::Id id);
  void Loop(ir::Id id);
  void BreakUnless(const Form& condition);
  Ssa Active(const Ssa& condition);

  // ---- Memory ----
  Access AccessOf(const ir::Instruction& instruction, DType type, bool is_local, uint64_t array);
  Form InPrivateArray(const Form& index);
  bool NeedsOwnPrefetch(const ir::Instruction& load, const Access& access) const;
  Ssa Load(ir::Id id);
  void Store(const ir::Instruction& instruction);
  void HoldStore(Access access, Ssa value);
  Ssa Atomic(ir::Id id);

  Context& context_;
  Assembly& a_;
  const Linear first_;
  const int lanes_;
  const bool is_aligned_;
  const bool is_whole_group_ = false;
  Ssa mask_;       // absent while all lanes are active
  Ssa loop_mask_;  // the variable that holds the innermost loop's, if that loop diverges
  HashMap<ir::Id, Form> values_;
  HashMap<ir::Id, Ssa> variables_;  // the addresses of the varying ones
  // Strided stores that wait for their neighbours, to be interleaved with them.
  Access held_store_;
  std::vector<Ssa> held_values_;
  double repeats_ = 1;  // a guess at how often the current block runs
  StripProfile profile_;
};

}  // namespace sw::machine
