// What the targets for GPUs have in common.
#pragma once

#include "core/compiler/math/expand.h"
#include "core/compiler/targets/target.h"

namespace sw {

// An equivalent kernel in which each instruction is one of SPIR-V's and of OpenCL C's. Fails if it
// needs more local memory than the device has, or atomics that it lacks.
ir::Kernel LowerForGpu(const ir::Kernel& kernel, const TargetFeatures& features,
                       math::ExpandOptions options = {});

// Whether barriers must order the accesses to a binding, as they always do those to local memory.
// That is not free, and most kernels write their results once, after the last barrier.
bool BarriersOrder(const ir::Kernel& kernel, size_t binding);
bool BarriersOrderAnyBinding(const ir::Kernel& kernel);

}  // namespace sw
