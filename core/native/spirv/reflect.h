// Reads from a module how its entry point is called.
#pragma once

#include "core/native/program.h"
#include "core/native/spirv/module.h"

namespace sw::native {

// The module is linked, frozen and valid. Fails on what a dispatch cannot pass. The workgroup size
// is left to the caller.
Program Reflect(const Module& module, bool is_shader, int64_t max_argument_bytes);

}  // namespace sw::native
