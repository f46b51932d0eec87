// Gives specialisation constants their values in the module itself, so that no driver needs to.
#pragma once

#include "core/native/spirv/module.h"
#include "core/native/spirv_tools.h"

namespace sw::native {

// Changes their defaults. Fails on one that the module lacks, or a value that does not suit it.
// Returns their SpecIds.
std::set<uint32_t> SetConstants(Module& module, std::span<const SpecConstant> constants);

// The workgroup size, with 0 for each specialisation constant that is 1 only by default. Nothing if
// there is no such axis, or if the axes depend on each other.
std::optional<Axes> OpenWorkgroup(const Module& module, const std::set<uint32_t>& set_ids);

// Makes them all ordinary constants, and returns the workgroup size, or zeros if there is none.
// Unless it is zeros, `workgroup` first sets those that the size is made of.
Axes Freeze(Module& module, const Axes& workgroup);

}  // namespace sw::native
