// The driver behind local-sync and local-task: one synchronous device whose memory is the host's.
#pragma once

#include <cstdint>

#include "stridewise/plugin.h"

namespace sw::local {

// `count_threads` is called when the driver starts, and may throw a plugin::Error. A library makes
// only one table.
sw_driver_table MakeTable(const char* name, uint32_t (*count_threads)());

}  // namespace sw::local
