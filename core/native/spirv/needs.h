// What a module asks of a device, beyond what the validator checks. Each function fails with the
// device's name and the reason.
#pragma once

#include <string_view>

#include "core/device/traits.h"
#include "core/native/spirv/module.h"

namespace sw::native {

// Capabilities, extensions, instruction sets and the size of addresses.
void CheckDeclaredNeeds(const Module& module, bool is_shader, const NativeTraits& device,
                        std::string_view name);

// The features that no capability stands for. A driver lists them under Vulkan's names.
void CheckVulkanFeatures(const Module& module, const NativeTraits& device, std::string_view name);

// For the Kernel flavour with 64-bit addresses: the types of built-ins, and no recursion.
void CheckOpenClRules(const Module& module, std::string_view name);

}  // namespace sw::native
