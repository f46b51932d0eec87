// Turns a batch into OpenCL commands. The queue keeps them in order, so barriers need nothing.
#pragma once

#include <span>

#include "opencl/device.h"

namespace sw::opencl {

using Batch = std::span<const sw_command* const>;

// Starts the batch and returns the event of its end. After a failure nothing is left running.
Owned<cl_event> Enqueue(CommandQueue& queue, Batch batch);

}  // namespace sw::opencl
