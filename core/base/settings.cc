#include "core/base/settings.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>

#include "core/base/error.h"
#include "core/base/platform.h"

namespace sw {
namespace {

struct Entry {
  std::string_view name;
  const char* variable;
  std::atomic<const char*> configured = nullptr;
};

Entry* Find(std::string_view name) {
  static std::array<Entry, 6> entries = {{
      {"device", "STRIDEWISE_DEVICE"},
      {"plugin_path", "STRIDEWISE_PLUGIN_PATH"},
      {"cache_dir", "STRIDEWISE_CACHE_DIR"},
      {"num_threads", "STRIDEWISE_NUM_THREADS"},
      {"validate", "STRIDEWISE_VALIDATE"},
      {"trace", "STRIDEWISE_TRACE"},
  }};
  for (Entry& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

// Drivers may keep the pointers that they are given.
const char* Intern(const char* text) {
  static std::mutex& mutex = NewForkSafeMutex();
  static auto* const texts = new std::set<std::string>();
  const std::scoped_lock lock(mutex);
  return texts->emplace(text).first->c_str();
}

}  // namespace

const char* Setting(std::string_view name) {
  const Entry* entry = Find(name);
  if (entry == nullptr) return nullptr;
  const char* value = entry->configured;
  if (value == nullptr) value = std::getenv(entry->variable);
  return value == nullptr || *value == '\0' ? nullptr : Intern(value);
}

void Configure(std::string_view name, const char* value) {
  Entry* entry = Find(name);
  if (entry == nullptr) Fail(SW_NOT_FOUND, "unknown setting '", name, "'");
  entry->configured = value == nullptr ? nullptr : Intern(value);
}

}  // namespace sw
