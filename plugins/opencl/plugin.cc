// The driver table of the OpenCL plugin.

#include "common/table.h"
#include "opencl/executable.h"
#include "opencl/instance.h"
#include "opencl/memory.h"
#include "opencl/queue.h"

namespace sw::opencl {

constexpr sw_driver_table kTable =
    plugin::Table<Instance, Device, Memory, Executable, Queue>::Make("opencl");

}  // namespace sw::opencl

const sw_driver_table* SW_CALL sw_plugin_entry() { return &sw::opencl::kTable; }
