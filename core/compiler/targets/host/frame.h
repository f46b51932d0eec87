// The working memory of a kernel that runs on this thread, in either tier.
#pragma once

#include <cstddef>

#include "stridewise/plugin.h"

namespace sw::host {

// Aligned to a cache line, and valid until the thread's next call. Null if there is not enough
// memory.
std::byte* ReserveFrame(size_t size);

// Whether the dispatch has been stopped. The frame that is in use stays valid.
bool PollFromKernel(const sw_host_dispatch& dispatch);

}  // namespace sw::host
