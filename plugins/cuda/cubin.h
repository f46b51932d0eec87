// Cubins, the ELF files that hold a GPU's machine code.
#pragma once

#include <string>
#include <string_view>

#include "cuda/context.h"

namespace sw::cuda {

// Compiles PTX for the GPU of the context, which must be current. A failure has the compiler's log.
std::string CompilePtx(const ContextRef& context, std::string_view ptx);

// Gives a copy. CUDA takes a cubin without its size, so one that is cut short must not reach it.
std::string CheckedCubin(std::string_view given);

}  // namespace sw::cuda
