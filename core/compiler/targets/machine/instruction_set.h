// The instruction sets that machine code is made for.
#pragma once

#include <optional>
#include <string>

namespace sw::machine {

struct InstructionSet {
  const char* name;  // for people
  int vector_bytes;
  int vector_registers;
  // It has masked loads, stores and gathers for elements of 32 and 64 bits.
  bool masks_words;
  // It has mask registers, masked accesses at every width, scatters, and conversions between
  // vectors of floats and of 64-bit integers.
  bool is_avx512;
  // The attributes that select it in LLVM. They are part of the assembly, and so of the cache's
  // key.
  std::string attributes;
};

// The set that the interpreter's loops use now, so that both round alike. There is none for a
// processor with neither AVX2 nor the NEON of AArch64.
std::optional<InstructionSet> CurrentInstructionSet();

}  // namespace sw::machine
