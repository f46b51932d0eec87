// The analyses that the host target runs before it lowers a kernel: which values are uniform across
// a workgroup and can stay scalars, and how each result is used.
//
//   %0 = group_id 0          uniform
//   %1 = local_id 0          varying
//   %2 = load binding0 %0    uniform, so one scalar load
//   %3 = add %2 %1           varying
#pragma once

#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::host {

struct Use {
  bool is_read = false;
  // For a load from a binding that is never written, within two loops: a guess that the outer one
  // makes it read the same elements again and again.
  bool repeats = false;
};

// One for each instruction.
std::vector<Use> FindUses(const ir::Kernel& kernel);

// Divergence analysis: finds the values and variables that may differ between the work-items of a
// workgroup. Only the work-items that will use them count, so the counter of a loop inside a
// divergent branch stays uniform, wherever it is declared.
//
// Returns one flag for each instruction. An If, an Else and a loop have the flag of their
// condition. A Set is varying, and so must be predicated, if work-items that skip it may still need
// the old value.
std::vector<bool> FindVarying(const ir::Kernel& kernel);

}  // namespace sw::host
