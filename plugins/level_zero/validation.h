// Level Zero's own validation, for the setting "validate".
#pragma once

#include <string>
#include <vector>

#include "common/library.h"
#include "level_zero/api.h"

namespace sw::level_zero {

// Asks for the loader's validation layer and its checks of parameters, unless the environment
// already speaks of them. It has no effect on a loader that has started.
void RequestValidationLayer();

// Makes LastErrorDescription ask these drivers, if the loader is new enough. Call it once.
void UseErrorDescriptions(const plugin::Library& loader, std::vector<ze_driver_handle_t> drivers);
// What they say of the last call that failed in them on this thread; often empty.
std::string LastErrorDescription();

}  // namespace sw::level_zero
