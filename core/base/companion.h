// Loads a companion library, which lies beside the core and holds code that few programs need.
#pragma once

#include <string>

#include "core/base/error.h"
#include "core/base/platform.h"

namespace sw {

// The table that stridewise-`name` exports, which has a `version`. For the message if it is
// missing, `users` says what needs it, and `dependency` what the build must find.
template <typename Table>
const Table& LoadCompanion(const char* name, const char* symbol, const char* users,
                           const char* dependency) {
  const std::filesystem::path file =
      LibraryFolder() / absl::StrCat("stridewise-", name, kLibrarySuffix);
  const Table* table = nullptr;
  try {
    table = static_cast<const Table*>(LoadSymbol(file, symbol));
  } catch (const Error& error) {
    Fail(SW_UNAVAILABLE, users, " need the companion library, which is built where ", dependency,
         " is found: ", error.what());
  }
  const std::string ours =
      absl::StrCat(SW_VERSION_MAJOR, ".", SW_VERSION_MINOR, ".", SW_VERSION_PATCH);
  if (table->version != ours) {
    Fail(SW_UNAVAILABLE, file.string(), " is of Stridewise ", table->version, ", not ", ours);
  }
  return *table;
}

}  // namespace sw
