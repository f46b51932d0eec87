// Finds how much array memory the traces of a fused function keep alive.
#pragma once

#include <span>
#include <vector>

#include "core/program/program.h"

namespace sw {

// For each program, the bytes of the captured arrays that nothing but these programs refers to:
// constants that the body made, and arrays that the caller has since let go of. Memory that several
// programs hold is counted for the first of them.
std::vector<uint64_t> BytesKeptAlive(std::span<const program::Program* const> programs);

}  // namespace sw
