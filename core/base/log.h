// Messages that no call can return. They go to the program's callback, or else to stderr, so they
// are only for what a setting has asked for.
#pragma once

#include "stridewise/base.h"

namespace sw {

void Log(sw_log_level level, const char* message) noexcept;
void SetLogCallback(sw_log_callback callback, void* user_data) noexcept;

}  // namespace sw
