// Writes a region: statements that the work-items may run in any order, and so strip by strip.
#pragma once

#include <span>

#include "core/compiler/targets/machine/context.h"
#include "core/compiler/targets/machine/prefetcher.h"

namespace sw::machine {

// Runs the statements for the workgroup's first `count` lanes, of which there is at least one.
// Their values that are used after instruction `end` are left in their homes, and the uniform ones
// become group values.
void WriteRegion(Context& context, Prefetcher& prefetcher, std::span<const ir::Id> statements,
                 ir::Id end, const Linear& count);

// The width of a strip that holds the whole workgroup in registers, or 0 if there should be none.
int SingleStripWidth(const ir::Kernel& kernel, const InstructionSet& set);

}  // namespace sw::machine
