// Process-wide settings: what the program has configured, or else the environment.
#pragma once

#include <string_view>

namespace sw {

// Valid for good. Null if the setting is unset, empty or unknown.
const char* Setting(std::string_view name);
// A null value returns to the environment's.
void Configure(std::string_view name, const char* value);

}  // namespace sw
