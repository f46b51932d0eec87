// Finds how much array memory the traces of a fused function keep alive.
#pragma once

#include <span>
#include <vector>

#include "core/function/trace.h"

namespace sw {

// For each tape, the bytes of the captured arrays that nothing but these tapes refers to: constants
// that the body made, and arrays that the program has since let go of. Memory that several tapes
// hold is counted for the first of them.
std::vector<uint64_t> BytesKeptAlive(std::span<const Tape* const> tapes);

}  // namespace sw
