// Cuts the grid of a native kernel into workgroups, within the device's limits.
#pragma once

#include "core/compiler/codegen/dispatch.h"
#include "core/function/user_kernel.h"
#include "core/native/program.h"

namespace sw::native {

// Zeros if the caller has chosen none.
Axes WantedWorkgroup(const Grid& grid);

// Replaces each 0 with the largest divisor of the grid that fits, from the first axis on.
Axes CompleteWorkgroup(Axes size, const Grid& grid, const Program& program, const Device& device);

// Fails if the program's own workgroup or local memory is too large for the device.
void CheckLimits(const Program& program, const Device& device);

// Both leave the windows to the caller.
NativeLaunch LaunchOnDevice(const Grid& grid, const Device& device, const Program& program);
// Appends to the constants the number of work-items, and then that of each workgroup.
NativeLaunch LaunchOnHost(const Grid& grid, const Device& device, std::vector<uint64_t>& constants);

}  // namespace sw::native
