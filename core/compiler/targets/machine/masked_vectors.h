// Writes contiguous loads and stores of only the lanes in a mask. AVX-512 has instructions for
// that. AVX2 has none for elements of 8 or 16 bits, and its masked stores are very slow on some
// processors. NEON has none at all.
#pragma once

#include "core/compiler/targets/machine/context.h"

namespace sw::machine {

// The lanes outside the mask give 0.
Ssa LoadMasked(Context& context, Type type, const Ssa& pointer, const Ssa& mask);
void StoreMasked(Context& context, const Ssa& value, const Ssa& pointer, const Ssa& mask);

// These call the interpreter's loops. Without an instruction for the access, LLVM would write a
// branch for each lane.
Ssa GatherByCall(Context& context, Type type, const Ssa& memory, const Ssa& indexes,
                 const Ssa& mask);
void ScatterByCall(Context& context, const Ssa& value, const Ssa& memory, const Ssa& indexes,
                   const Ssa& mask);

// Whether every lane is active.
Ssa All(Assembly& a, const Ssa& mask);

// A pointer, or a vector of them, as an argument of LLVM's masked intrinsics.
std::string Aligned(const Ssa& pointer, Type type);

}  // namespace sw::machine
