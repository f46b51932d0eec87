// Makes one module with one entry point of a user's modules, whatever their versions.
#pragma once

#include "core/native/spirv/module.h"
#include "core/native/spirv_tools.h"

namespace sw::native {

// Validates each module, and then the result. Errors name the module by its position.
LinkedSpirv Link(const SpirvSource& source);

// Tells the driver of a shader's variables that share a written buffer, as when a kernel and its
// library both declare it. Otherwise a read of one may miss a write to the other.
void AliasSharedBuffers(Module& module, const Program& program);

}  // namespace sw::native
