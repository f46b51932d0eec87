// The program's operator new and malloc, which fail on demand and count what is alive.
//
// Both concern only what the library and its drivers ask for, be it through the standard library.
// The tests' own memory is left alone, and so is that of vendors' runtimes, which would abort.
#pragma once

#include <cstddef>

#include "tests/system/faults/trigger.h"

namespace stridewise::test {

// Covers the drivers that have been loaded so far. No other thread may be in a call.
void WatchHostMemory();

// Its events are the allocations.
Trigger& HostTrigger();

// Of operator new.
int64_t LiveHostBlocks();

}  // namespace stridewise::test
