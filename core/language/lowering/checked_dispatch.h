// Runs a user kernel that has been instrumented to find races (shadow.h). It runs on one thread, so
// that it finds the same bug every time. The shadow's planes are in the host's own memory, so that
// the device's counters are the same as without validation.
#pragma once

#include "core/language/lowering/shadow.h"
#include "core/language/lowering/work_items.h"

namespace sw::language {

// Whether user kernels that are planned now for the device should be instrumented.
bool ChecksAccesses(const DeviceTraits& device);

// Returns a dispatch that runs `shadowed` in place of `plain`, the same kernel without
// instrumentation. It reports bugs to validation::Findings.
Dispatch CheckedDispatch(Dispatch plain, Dispatch shadowed, const Shadow& shadow,
                         const Tiling& tiling, std::string name, Files files);

}  // namespace sw::language
