// The driver table of the Vulkan plugin.

#include "common/table.h"
#include "vulkan/executable.h"
#include "vulkan/instance.h"
#include "vulkan/memory.h"
#include "vulkan/queue.h"
#include "vulkan/recording.h"

namespace sw::vulkan {

constexpr sw_driver_table kTable =
    plugin::Table<Instance, Device, Memory, Executable, Queue, Recording>::Make("vulkan");

}  // namespace sw::vulkan

const sw_driver_table* SW_CALL sw_plugin_entry() { return &sw::vulkan::kTable; }
