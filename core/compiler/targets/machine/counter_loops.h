// The precompiled loops that machine code calls to count, as a histogram does.
#pragma once

#include "core/compiler/targets/host/masked.h"

namespace sw::machine {

// As host::FindAtomic, for an integer add whose result is unused. The loop has no `out`.
host::MaskedLoop FindCounter(int width, int index_width, bool is_shared);

}  // namespace sw::machine
