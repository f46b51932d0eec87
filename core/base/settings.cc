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
  bool is_switch = false;
  std::atomic<const char*> configured = nullptr;
};

Entry* Find(std::string_view name) {
  static std::array<Entry, 7> entries = {{
      {"device", "STRIDEWISE_DEVICE"},
      {"plugin_path", "STRIDEWISE_PLUGIN_PATH"},
      {"cache_dir", "STRIDEWISE_CACHE_DIR"},
      {"num_threads", "STRIDEWISE_NUM_THREADS"},
      {"validate", "STRIDEWISE_VALIDATE", true},
      {"validate_leaks", "STRIDEWISE_VALIDATE_LEAKS", true},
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

// Null if it is unset or empty.
const char* Resolve(const Entry& entry, const char* configured) {
  const char* value = configured != nullptr ? configured : std::getenv(entry.variable);
  return value == nullptr || *value == '\0' ? nullptr : value;
}

bool IsOn(const char* value, bool fallback) {
  return value == nullptr ? fallback : std::string_view(value) != "0";
}

// Orders a change of "validate" against the decision.
std::mutex& decision_mutex = NewForkSafeMutex();

}  // namespace

bool internal::DecideValidation() noexcept {
  if (validation == Validation::kUndecided) {
    const std::scoped_lock lock(decision_mutex);
    if (validation == Validation::kUndecided) {
      validation = SwitchSetting("validate", false) ? Validation::kOn : Validation::kOff;
    }
  }
  return validation == Validation::kOn;
}

const char* Setting(std::string_view name) {
  if (name == "validate") return Validating() ? "1" : nullptr;
  const Entry* entry = Find(name);
  const char* value = entry == nullptr ? nullptr : Resolve(*entry, entry->configured);
  return value == nullptr ? nullptr : Intern(value);
}

bool SwitchSetting(std::string_view name, bool fallback) {
  const Entry* entry = Find(name);
  return entry == nullptr ? fallback : IsOn(Resolve(*entry, entry->configured), fallback);
}

void Configure(std::string_view name, const char* value) {
  Entry* entry = Find(name);
  if (entry == nullptr) Fail(SW_NOT_FOUND, "unknown setting '", name, "'");
  if (entry->is_switch && value != nullptr && std::string_view(value) != "0" &&
      std::string_view(value) != "1") {
    Fail(SW_INVALID_ARGUMENT, "the setting '", name, "' is \"0\" or \"1\", not \"", value, "\"");
  }
  const char* kept = value == nullptr ? nullptr : Intern(value);
  const std::scoped_lock lock(decision_mutex);
  if (name == "validate" && internal::validation != internal::Validation::kUndecided &&
      IsOn(Resolve(*entry, kept), false) != MayValidate()) {
    Fail(SW_INVALID_STATE, "the setting 'validate' is fixed once the first handle exists; set it ",
         "before any device, array or list is made, or use STRIDEWISE_VALIDATE");
  }
  entry->configured = kept;
}

}  // namespace sw
