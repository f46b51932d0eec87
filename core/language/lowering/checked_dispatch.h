// Runs a kernel that has a Shadow: on one thread, so that it finds the same bug every time, and
// with the planes in the host's own memory, so that the device's counters are as without
// validation.
#pragma once

#include "core/language/lowering/shadow.h"
#include "core/language/lowering/work_items.h"

namespace sw::language {

// Whether kernels that are planned now for the device are to be checked so.
bool ChecksAccesses(const DeviceTraits& device);

// Stands in for `plain`, the same kernel without the shadow's instructions. A bug goes to
// validation::Findings.
Dispatch CheckedDispatch(Dispatch plain, Dispatch shadowed, const Shadow& shadow,
                         const Tiling& tiling, std::string name, Files files);

}  // namespace sw::language
