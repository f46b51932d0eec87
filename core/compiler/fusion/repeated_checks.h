// Finds the checks that can only fail if an earlier one has, since their reports are the same
// function of the same unchanged inputs. In `x[i] += 1`, or where several caches are written at one
// position, the index is then checked once:
//
//   s2 = map index(s1, 8)              s2 = map index(s1, 8)
//   check index(s2)                    check index(s2)
//   ...                          =>    ...
//   s7 = map index_put(s1, 8)
//   check index_put(s7)
#pragma once

#include "core/base/hash_tables.h"
#include "core/compiler/graph/graph.h"

namespace sw {

// Returns the storages of their reports.
HashSet<int> FindRepeatedChecks(const Graph& graph);

}  // namespace sw
