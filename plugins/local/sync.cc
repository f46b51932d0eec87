// local-sync runs all work on the calling thread.

#include "local/driver.h"

const sw_driver_table* SW_CALL sw_plugin_entry() {
  static const sw_driver_table kTable = sw::local::MakeTable("local-sync", [] { return 1U; });
  return &kTable;
}
