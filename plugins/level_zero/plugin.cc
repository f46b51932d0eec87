// The driver table of the Level Zero plugin.

#include "common/table.h"
#include "level_zero/executable.h"
#include "level_zero/instance.h"
#include "level_zero/memory.h"
#include "level_zero/queue.h"

namespace sw::level_zero {

constexpr sw_driver_table kTable =
    plugin::Table<Instance, Device, Memory, Executable, Queue>::Make("level-zero");

}  // namespace sw::level_zero

const sw_driver_table* SW_CALL sw_plugin_entry() { return &sw::level_zero::kTable; }
