// Spells the IR's matrix fragments with PTX's wmma instructions, in the shape 16 x 16 x 16.
#pragma once

#include "core/compiler/targets/ptx/assembly.h"

namespace sw::ptx {

// For kFragmentLoad, kFragmentStore, kFragmentMulAdd and the kMul of two sums.
void EmitFragmentOp(Assembly& out, ir::Id id);

// A product names the layouts that its factors were loaded from, so a variable must keep to the
// layout of its first value. Fails if this kSet does not.
void CheckLayoutIsKept(const Assembly& out, ir::Id id);

}  // namespace sw::ptx
