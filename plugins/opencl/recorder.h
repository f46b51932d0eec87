// Turns a batch into OpenCL commands. The queue keeps them in order, so barriers need nothing.
#pragma once

#include <span>
#include <vector>

#include "opencl/device.h"

namespace sw::opencl {

using Batch = std::span<const sw_command* const>;
using Events = std::vector<Owned<cl_event>>;

// Starts the batch and returns the event of its end. After a failure nothing is left running.
Owned<cl_event> Enqueue(CommandQueue& queue, Batch batch);

// Likewise, and gives an event with times for each command. Only a queue that was made for it has
// those, so the batch runs on `profiling`, while `queue` waits for it.
Owned<cl_event> EnqueueTimed(CommandQueue& queue, cl_command_queue profiling, Batch batch,
                             Events& events);

}  // namespace sw::opencl
