// Messages that no call can return. They go to the program's callback, or else to stderr, so they
// are only for what a setting has asked for.
#pragma once

#include <string>

#include "core/base/settings.h"
#include "stridewise/base.h"

namespace sw {

void Log(sw_log_level level, const char* message) noexcept;
void SetLogCallback(sw_log_callback callback, void* user_data) noexcept;

// Logs what a stage of the compiler has made, if the setting asks for that.
template <typename MakeText>
void Dump(const char* stage, const MakeText& make_text) {
  if (IsDumping()) Log(SW_LOG_INFO, (std::string("dump: ") + stage + "\n" + make_text()).c_str());
}

}  // namespace sw
