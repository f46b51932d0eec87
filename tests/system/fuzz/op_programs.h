// Seeds for the fuzzing of saved programs, made from the op table so that they reach every op.
#pragma once

#include <vector>

#include "stridewise/stridewise.hpp"

namespace stridewise::fuzz {

// A program of one op for each that can be exported. Throws if it finds no arguments for an op.
std::vector<Function> ProgramOfEachOp();

}  // namespace stridewise::fuzz
