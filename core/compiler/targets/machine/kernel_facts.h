// What the vectoriser knows of each instruction before it writes any code.
#pragma once

#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::machine {

// A statement is an instruction, or an If or a loop with all that is in it. It is named by its
// first instruction.
struct Fact {
  ir::Id middle = ir::kNoId;  // its kElse or kBreakUnless, or else the same as `last`
  ir::Id last = ir::kNoId;    // the statement's last instruction
  ir::Id last_use = ir::kNoId;

  bool varies = false;  // see host::FindVarying
  // It is a short calculation from the local id and uniform values, which is cheaper to repeat
  // than to keep in memory.
  bool is_index = false;
  // It probably grows by one from each work-item to the next, as `max(id - 1, 0)` does.
  bool seems_consecutive = false;
  // For a load from a binding that is never written, within two loops: a guess that the outer one
  // makes it read the same elements again and again.
  bool repeats = false;
  // For an innermost loop that counts between two close constants, a bound on its iterations.
  int most_trips = 0;
};

// The loads in `racy_loads` count as varying.
std::vector<Fact> FindFacts(const ir::Kernel& kernel, const std::vector<ir::Id>& racy_loads);

}  // namespace sw::machine
