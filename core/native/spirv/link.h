// Makes one module with one entry point of a user's modules, whatever their versions.
#pragma once

#include <string_view>

#include "core/device/traits.h"
#include "core/native/program.h"
#include "core/native/spirv/module.h"
#include "core/native/spirv_tools.h"

namespace sw::native {

// Validates each module, and then the result. Errors name the module by its position.
LinkedSpirv Link(const SpirvSource& source);

// Tells the driver of a shader's variables that share a written buffer, as when a kernel and its
// library both declare it. Otherwise a read of one may miss a write to the other.
void AliasSharedBuffers(Module& module, const Program& program);

// Reads from a module how its entry point is called.
//
// The module is linked, frozen and valid. Fails on what a dispatch cannot pass. The workgroup size
// is left to the caller.
Program Reflect(const Module& module, bool is_shader, int64_t max_argument_bytes);

// What a module asks of a device, beyond what the validator checks. Each function fails with the
// device's name and the reason.
//
// Capabilities, extensions, instruction sets and the size of addresses.
void CheckDeclaredNeeds(const Module& module, bool is_shader, const NativeTraits& device,
                        std::string_view name);

// The features that no capability stands for. A driver lists them under Vulkan's names.
void CheckVulkanFeatures(const Module& module, const NativeTraits& device, std::string_view name);

// For the Kernel flavour with 64-bit addresses: the types of built-ins, and no recursion.
void CheckOpenClRules(const Module& module, std::string_view name);

// Gives specialisation constants their values in the module itself, so that no driver needs to.
//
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
