// The driver table of the CUDA plugin.

#include "common/table.h"
#include "cuda/executable.h"
#include "cuda/instance.h"
#include "cuda/memory.h"
#include "cuda/queue.h"
#include "cuda/recording.h"

namespace sw::cuda {

constexpr sw_driver_table kTable =
    plugin::Table<Instance, Device, Memory, Executable, Queue, Recording>::Make("cuda");

}  // namespace sw::cuda

const sw_driver_table* SW_CALL sw_plugin_entry() { return &sw::cuda::kTable; }
