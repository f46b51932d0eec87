// Turns a scheduled loop nest into a kernel.
#pragma once

#include "core/compiler/kernel_writer.h"

namespace sw {

Dispatch EmitKernel(const LoopNest& nest, const Schedule& schedule,
                    std::span<const Storage> storages);

}  // namespace sw
