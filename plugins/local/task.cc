// local-task shares work between the calling thread and a pool.

#include <charconv>
#include <string>
#include <string_view>

#include "common/status.h"
#include "local/driver.h"
#include "local/machine.h"

namespace {

constexpr uint32_t kMaxThreads = 4096;

uint32_t CountThreads() {
  const char* setting = sw::plugin::host->setting("num_threads");
  if (setting == nullptr || *setting == '\0') return sw::local::UsableCores();
  const char* end = setting + std::string_view(setting).size();
  uint32_t count = 0;
  if (std::from_chars(setting, end, count).ptr != end || count < 1 || count > kMaxThreads) {
    throw sw::plugin::Error(
        SW_INVALID_ARGUMENT,
        "num_threads (STRIDEWISE_NUM_THREADS) must be a whole number from 1 to " +
            std::to_string(kMaxThreads) + ", not '" + setting + "'");
  }
  return count;
}

}  // namespace

const sw_driver_table* SW_CALL sw_plugin_entry() {
  static const sw_driver_table kTable = sw::local::MakeTable("local-task", CountThreads);
  return &kTable;
}
