// Seeded kernels with nested divergent control flow, variables, private and local arrays, barriers
// and atomics. They have no races, so every schedule gives the same results.
#pragma once

#include <cstdint>

#include "core/compiler/ir/ir.h"

namespace sw::test {

inline constexpr int kRandomKernelBindings = 5;

// Its one parameter is the number of elements of `type` in each binding, as an int32. The first
// three bindings may share memory.
ir::Kernel RandomKernel(uint32_t seed, DType type, uint32_t lanes);

}  // namespace sw::test
