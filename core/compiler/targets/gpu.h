// The lowering pipeline that the Vulkan, Level Zero, OpenCL and PTX targets share. Each pass has an
// example in its own header. They run in this order:
//
//   ir::LowerTeams       team_reduce => shuffles, local memory and barriers
//   ir::LowerAtomics     float atomics => compare-and-swap loops
//   ir::KeepSubnormals   float comparisons => integer ones, on a device that flushes subnormals
//   ir::LowerHalves      decode_half, encode_half => bit manipulation
//   ir::SplitOffsets     constant terms of indexes => 64-bit offsets, if the device has int64
//   math::Expand         exp, sin and the like => basic arithmetic
//   ir::Legalize         min, max, integer division and so on => forms that are fully defined
#pragma once

#include "core/compiler/math/expand.h"
#include "core/compiler/targets/target.h"

namespace sw {

// Returns an equivalent kernel whose instructions all exist in SPIR-V, OpenCL C and PTX. Fails if
// it needs more local memory than the device has, or atomics that the device lacks.
ir::Kernel LowerForGpu(const ir::Kernel& kernel, const TargetFeatures& features,
                       math::ExpandOptions options = {});

// Whether barriers must order the accesses to a binding, as they always do those to local memory.
// That is not free, and most kernels write their results once, after the last barrier.
bool BarriersOrder(const ir::Kernel& kernel, size_t binding);
bool BarriersOrderAnyBinding(const ir::Kernel& kernel);

}  // namespace sw
