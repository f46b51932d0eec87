// A vendor's results as errors, from each plugin's table of those that it knows.
#pragma once

#include <span>
#include <string>

#include "common/status.h"

namespace sw::plugin {

struct KnownError {
  int64_t result;
  sw_code code;
  const char* text;
};

// Null if the table lacks it.
inline const KnownError* FindKnown(std::span<const KnownError> table, int64_t result) {
  for (const KnownError& known : table) {
    if (known.result == result) return &known;
  }
  return nullptr;
}

// `failed` names the call and the result.
inline Error ErrorOf(std::span<const KnownError> table, int64_t result, const std::string& failed) {
  const KnownError* known = FindKnown(table, result);
  if (known == nullptr) return {SW_INTERNAL, failed};
  return {known->code, failed + ": " + known->text};
}

}  // namespace sw::plugin
