// Spells the IR's loads, stores and atomics in PTX. Bindings are global memory, a workgroup's local
// arrays shared memory, and private arrays what PTX calls local memory.
#pragma once

#include "core/compiler/targets/ptx/assembly.h"

namespace sw::ptx {

// Declares the local arrays, and reads the address of binding N from the parameter argumentN.
void DeclareMemory(Assembly& out);

// Computes where an entry of a local array lies, and returns that as an operand in brackets.
std::string LocalAddress(Assembly& out, size_t array, ir::Id index);

// For kLoad, kStore, kLocalLoad, kLocalStore and kAtomic.
void EmitAccess(Assembly& out, ir::Id id);

}  // namespace sw::ptx
