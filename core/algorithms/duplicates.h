// Settles which of several writes to one place counts, whatever order work-items run in.
#pragma once

#include "core/compiler/graph.h"

namespace sw {

// For each of a new, non-empty vector of keys from 0 to key_count - 1: whether no later one equals
// it.
Tensor IsLastOfItsKey(Graph& graph, const Tensor& keys, int64_t key_count);

}  // namespace sw
