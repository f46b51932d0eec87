// Dead code elimination for user kernels. It removes what cannot affect memory: variables that
// nothing reads, the branches and loops that are then empty, and unused constants of the dispatch.
// Lowering makes many of each, since it cannot know what will be used.
//
//   v = variable 0
//   if c
//     set v x               =>    store binding0 i x
//   end_if
//   store binding0 i x
#pragma once

#include "core/compiler/codegen/dispatch.h"

namespace sw::language {

void Prune(Dispatch& dispatch);

}  // namespace sw::language
