// Keeps every address of a kernel within its array, even in code that no work-item reaches.
//
// A Vulkan driver for the CPU runs branches and loops under a mask. Lavapipe runs a loop's body
// once more after the last work-item has left it, and makes a load whose address is the same in all
// lanes whatever the mask says. So `x[i]` becomes `x[min(unsigned(i), last)]`. A select on the
// guarding condition would not do, since the driver's optimiser knows that it holds.
#pragma once

#include <span>

#include "core/compiler/codegen/dispatch.h"

namespace sw {

// A field of the constants that holds the last index of a binding.
struct IndexBound {
  size_t binding;
  int item_size;
  DType index_type;
  uint32_t offset;
};

// Adds such fields to the dispatch's constants, which SetIndexBounds fills in.
std::vector<IndexBound> ClampIndexes(Dispatch& dispatch);
void SetIndexBounds(Dispatch& dispatch, std::span<const IndexBound> bounds,
                    std::span<const Storage> storages);

}  // namespace sw
