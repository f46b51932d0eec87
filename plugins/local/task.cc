// local-task shares work between the calling thread and a pool.

#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/status.h"
#include "local/driver.h"
#include "local/machine.h"
#include "local/share.h"

namespace {

constexpr uint32_t kMaxThreads = sw::local::Announcement::kMaxMembers;

std::optional<uint32_t> ParseThreadCount(std::string_view text) {
  const char* end = std::to_address(text.end());
  uint32_t count = 0;
  const bool is_number = std::from_chars(std::to_address(text.begin()), end, count).ptr == end;
  return is_number && count >= 1 && count <= kMaxThreads ? std::optional(count) : std::nullopt;
}

// joblib and Dask limit their workers with this. It lists a count for each level of nesting, as in
// "4,2". Since it is not ours, a value that makes no sense is no error.
std::optional<uint32_t> OpenMpThreadCount() {
  const char* variable = std::getenv("OMP_NUM_THREADS");
  std::string outermost = variable != nullptr ? variable : "";
  outermost = outermost.substr(0, outermost.find(','));
  outermost.erase(0, outermost.find_first_not_of(" \t"));
  outermost.erase(outermost.find_last_not_of(" \t") + 1);
  return ParseThreadCount(outermost);
}

uint32_t CountThreads() {
  const char* setting = sw::plugin::host->setting("num_threads");
  if (setting == nullptr || *setting == '\0') {
    return OpenMpThreadCount().value_or(sw::local::UsableCores());
  }
  if (const std::optional<uint32_t> count = ParseThreadCount(setting)) return *count;
  throw sw::plugin::Error(SW_INVALID_ARGUMENT,
                          "num_threads (STRIDEWISE_NUM_THREADS) must be a whole number from 1 to " +
                              std::to_string(kMaxThreads) + ", not '" + setting + "'");
}

}  // namespace

const sw_driver_table* SW_CALL sw_plugin_entry() {
  static const sw_driver_table kTable = sw::local::MakeTable("local-task", CountThreads);
  return &kTable;
}
