// Gives specialisation constants their values in the module itself, so that no driver needs to.
#pragma once

#include "core/native/spirv/module.h"
#include "core/native/spirv_tools.h"

namespace sw::native {

// Changes their defaults. Fails on one that the module lacks, or a value that does not suit it.
void SetConstants(Module& module, std::span<const SpecConstant> constants);

// Makes them all ordinary constants, and returns the workgroup size, or zeros if there is none.
// Unless it is zeros, `workgroup` first sets those that the size is made of.
Axes Freeze(Module& module, const Axes& workgroup);

}  // namespace sw::native
