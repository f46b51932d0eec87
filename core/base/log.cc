#include "core/base/log.h"

#include <cstdio>

#include "core/base/platform.h"

namespace sw {
namespace {

// Made as the library loads, so that logging needs no memory.
std::mutex& sink_mutex = NewForkSafeMutex();
sw_log_callback sink = nullptr;
void* sink_data = nullptr;

}  // namespace

void Log(sw_log_level level, const char* message) noexcept {
  const std::scoped_lock lock(sink_mutex);
  if (sink != nullptr) return sink(sink_data, level, message);
  std::fprintf(stderr, "stridewise: %s\n", message);
}

void SetLogCallback(sw_log_callback callback, void* user_data) noexcept {
  const std::scoped_lock lock(sink_mutex);
  sink = callback;
  sink_data = user_data;
}

}  // namespace sw
