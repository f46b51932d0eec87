// Process-wide settings: what the program has configured, or else the environment.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace sw {

// Valid for good. Null if the setting is unset, empty or unknown.
const char* Setting(std::string_view name);
// A null value returns to the environment's.
void Configure(std::string_view name, const char* value);
// Of a setting that is "0" or "1". In the environment, anything but "0" counts as "1".
bool SwitchSetting(std::string_view name, bool fallback);

namespace internal {
enum class Validation : uint8_t { kOff, kOn, kUndecided };
inline std::atomic<Validation> validation = Validation::kUndecided;
bool DecideValidation() noexcept;
}  // namespace internal

// Whether "validate" is on, or may still be turned on.
inline bool MayValidate() {
  return internal::validation.load(std::memory_order_relaxed) != internal::Validation::kOff;
}

// Whether "validate" is on. Asking fixes the answer for good.
inline bool Validating() { return MayValidate() && internal::DecideValidation(); }

}  // namespace sw
