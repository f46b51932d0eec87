// Process-wide settings: what the program has configured, or else the environment.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace sw {

// Valid for good. Null if the setting is unset, empty or unknown. Asking fixes "num_threads".
const char* Setting(std::string_view name);
// As it was given, so perhaps empty, or null if it was not. It fixes nothing, and refuses a wrong
// name.
const char* GivenSetting(std::string_view name);
// A null value returns to the environment's.
void Configure(std::string_view name, const char* value);
// Whether the value is "0", "false", "off" or "no", in any case.
bool MeansOff(std::string_view value);
// Of a setting that is on or off. In the environment, all that does not mean off counts as on.
bool SwitchSetting(std::string_view name, bool fallback);
// Whether "dump" is on. Its variable is read only once.
bool IsDumping();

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
