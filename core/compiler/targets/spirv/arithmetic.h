// Chooses SPIR-V instructions for the IR's arithmetic, comparisons and conversions.
#pragma once

#include <array>

#include "core/compiler/targets/spirv/flavour.h"

namespace sw::spirv {

// Appends an instruction from kAdd onwards, as left by math::Expand and Legalize.
Id Arithmetic(Module& module, Flavour& flavour, ir::Op op, DType type,
              const std::array<Value, 3>& operands);

}  // namespace sw::spirv
