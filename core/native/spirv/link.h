// Makes one module with one entry point of a user's modules, whatever their versions.
#pragma once

#include "core/native/spirv_tools.h"

namespace sw::native {

// Validates each module, and then the result. Errors name the module by its position.
LinkedSpirv Link(const SpirvSource& source);

}  // namespace sw::native
