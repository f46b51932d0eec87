// Makes a GPU move each complex64 with one instruction. With one for each part, every sector of
// memory would be read or written twice.
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::fft {

// A binding `suits` if it is aligned for vectors, and the kernel accesses it only as complex64.
ir::Kernel WithComplexVectors(const ir::Kernel& kernel, const std::vector<bool>& suits);

}  // namespace sw::fft
