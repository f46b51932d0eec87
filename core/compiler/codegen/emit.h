// Turns a scheduled loop nest into a kernel.
#pragma once

#include "core/compiler/codegen/nest_writer.h"

namespace sw {

Dispatch EmitKernel(const LoopNest& nest, const Schedule& schedule,
                    std::span<const Storage> storages);

// One for each kind of nest, and one for a map with square tiles.
Dispatch EmitMap(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages);
Dispatch EmitReduction(const LoopNest& nest, const Schedule& schedule,
                       std::span<const Storage> storages);
Dispatch EmitRows(const LoopNest& nest, const Schedule& schedule,
                  std::span<const Storage> storages);
Dispatch EmitTranspose(const LoopNest& nest, const Schedule& schedule,
                       std::span<const Storage> storages);

// In nanoseconds on one CPU core.
double EstimateCost(const LoopNest& nest);

}  // namespace sw
