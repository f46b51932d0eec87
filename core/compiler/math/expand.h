// Rewrites the instructions that a target lacks, or computes too loosely, in terms of simpler ones.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::math {

// The immediate of each kFma that division and square roots need fused to round correctly. A target
// whose fused multiply-add is slow may round the others twice.
inline constexpr uint64_t kMustFuse = 1;

struct ExpandOptions {
  // The device rounds kDiv and kSqrt correctly, so they stay as they are.
  bool exact_division = false;
  bool exact_float64_division = false;  // the same for that type alone
};

// The result has no kExp to kHypot, kPow or float kRem. Its float kDiv and kSqrt stand for the
// device's own instructions, which need only be as precise as Vulkan requires, except that 1 / 1
// must be 1. Float32 code gains no 64-bit type; float64 code gains 64-bit integers.
//
// Where kFma is fused, division and square root come out correctly rounded; elsewhere they are
// within 1 ULP. The other functions do not depend on it. A device may flush subnormals: that
// affects only subnormal results, and subnormal operands of kErf and exponents of kPow.
ir::Kernel Expand(const ir::Kernel& kernel, ExpandOptions options = {});

// For machine code on the CPU. The result has no integer kPow. If it `inlines_functions`, it has
// kExp to kHypot, kPow and float kRem only in branches that rare arguments take. Either way it has
// the bits of the interpreter's loops.
ir::Kernel ExpandForHost(const ir::Kernel& kernel, bool inlines_functions);

}  // namespace sw::math
