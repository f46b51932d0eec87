#include "core/base/settings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/timeline.h"

namespace sw {
namespace {

constexpr uint32_t kMaxThreads = 4096;

bool IsAmong(std::string_view value, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return absl::EqualsIgnoreCase(value, word); });
}

bool MeansOn(std::string_view value) { return IsAmong(value, {"1", "true", "on", "yes"}); }

bool IsSwitch(std::string_view value) { return MeansOn(value) || MeansOff(value); }
bool IsSwitchOrAlways(std::string_view value) {
  return IsSwitch(value) || IsAmong(value, {"always"});
}
bool IsName(std::string_view value) { return !IsSwitch(value); }
bool IsPathOrOff(std::string_view value) { return !MeansOn(value); }

bool IsThreadCount(std::string_view value) {
  const char* end = std::to_address(value.end());
  uint32_t count = 0;
  return std::from_chars(std::to_address(value.begin()), end, count).ptr == end && count >= 1 &&
         count <= kMaxThreads;
}

bool AreAbsoluteFolders(std::string_view value) {
  for (const std::string_view folder :
       absl::StrSplit(value, kPathListSeparator, absl::SkipEmpty())) {
    if (!std::filesystem::path(folder).is_absolute()) return false;
  }
  return true;
}

struct Entry {
  std::string_view name;
  const char* variable;
  bool (*accepts)(std::string_view value);
  const char* accepted;  // for the error
  std::atomic<const char*> configured = nullptr;
};

Entry* Find(std::string_view name) {
  static std::array<Entry, 11> entries = {{
      {"device", "STRIDEWISE_DEVICE", IsName, "a device's name"},
      {"plugin_path", "STRIDEWISE_PLUGIN_PATH", AreAbsoluteFolders, "made of absolute folders"},
      {"library_path", "STRIDEWISE_LIBRARY_PATH", AreAbsoluteFolders, "made of absolute folders"},
      {"offload", "STRIDEWISE_OFFLOAD", IsSwitchOrAlways, R"("on", "off" or "always")"},
      {"cache_dir", "STRIDEWISE_CACHE_DIR", IsPathOrOff, R"(a folder or "off")"},
      {"num_threads", "STRIDEWISE_NUM_THREADS", IsThreadCount, "a whole number from 1 to 4096"},
      {"jit", "STRIDEWISE_JIT", IsSwitchOrAlways, R"("on", "off" or "always")"},
      {"validate", "STRIDEWISE_VALIDATE", IsSwitch, R"("0" or "1")"},
      {"validate_leaks", "STRIDEWISE_VALIDATE_LEAKS", IsSwitch, R"("0" or "1")"},
      {"dump", "STRIDEWISE_DUMP", IsSwitch, R"("0" or "1")"},
      {"trace", "STRIDEWISE_TRACE", IsPathOrOff, R"(a file or "off")"},
  }};
  for (Entry& entry : entries) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

Entry& FindOrFail(std::string_view name) {
  Entry* entry = Find(name);
  if (entry == nullptr) Fail(SW_NOT_FOUND, "unknown setting '", name, "'");
  return *entry;
}

// Drivers may keep the pointers that they are given.
const char* Intern(const char* text) {
  static std::mutex& mutex = NewForkSafeMutex();
  static auto* const texts = new std::set<std::string>();
  const std::scoped_lock lock(mutex);
  return texts->emplace(text).first->c_str();
}

const char* GivenValue(const Entry& entry, const char* configured) {
  return configured != nullptr ? configured : std::getenv(entry.variable);
}

// Null if it is unset or empty.
const char* Resolve(const Entry& entry, const char* configured) {
  const char* value = GivenValue(entry, configured);
  return value == nullptr || *value == '\0' ? nullptr : value;
}

bool IsOn(const char* value, bool fallback) {
  return value == nullptr ? fallback : !MeansOff(value);
}

// Orders a change of "validate" or "num_threads" against the reading that fixes it.
std::mutex& decision_mutex = NewForkSafeMutex();
bool has_read_num_threads = false;

// Needs that mutex.
void RefuseLateChange(const Entry& entry, const char* configured) {
  const char* next = Resolve(entry, configured);
  if (entry.name == "validate" && internal::validation != internal::Validation::kUndecided &&
      IsOn(next, false) != MayValidate()) {
    Fail(SW_INVALID_STATE, "the setting 'validate' is fixed once the first handle exists; set it ",
         "before any device, array or list is made, or use STRIDEWISE_VALIDATE");
  }
  if (entry.name == "num_threads" && has_read_num_threads &&
      absl::NullSafeStringView(next) !=
          absl::NullSafeStringView(Resolve(entry, entry.configured))) {
    Fail(SW_INVALID_STATE,
         "the setting 'num_threads' is fixed once local-task has read it; set it ",
         "before any device or array is made, or use STRIDEWISE_NUM_THREADS");
  }
}

}  // namespace

bool MeansOff(std::string_view value) { return IsAmong(value, {"0", "false", "off", "no"}); }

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
  if (name == "num_threads") {
    const std::scoped_lock lock(decision_mutex);
    has_read_num_threads = true;
  }
  const Entry* entry = Find(name);
  const char* value = entry == nullptr ? nullptr : Resolve(*entry, entry->configured);
  return value == nullptr ? nullptr : Intern(value);
}

const char* GivenSetting(std::string_view name) {
  const Entry& entry = FindOrFail(name);
  const char* value = GivenValue(entry, entry.configured);
  return value == nullptr ? nullptr : Intern(value);
}

bool IsDumping() {
  // Every stage of every plan asks, and getenv searches the whole environment.
  static const Entry& entry = *Find("dump");
  static const bool is_in_environment = IsOn(Resolve(entry, nullptr), false);
  const char* configured = entry.configured;
  return configured == nullptr ? is_in_environment : IsOn(Resolve(entry, configured), false);
}

bool SwitchSetting(std::string_view name, bool fallback) {
  const Entry* entry = Find(name);
  return entry == nullptr ? fallback : IsOn(Resolve(*entry, entry->configured), fallback);
}

void Configure(std::string_view name, const char* value) {
  Entry& entry = FindOrFail(name);
  if (value != nullptr && *value != '\0' && !entry.accepts(value)) {
    Fail(SW_INVALID_ARGUMENT, "the setting '", name, "' is ", entry.accepted, ", not \"", value,
         "\"");
  }
  const char* kept = value == nullptr ? nullptr : Intern(value);
  if (name == "trace") timeline::Configure(value);
  const std::scoped_lock lock(decision_mutex);
  RefuseLateChange(entry, kept);
  entry.configured = kept;
}

}  // namespace sw
