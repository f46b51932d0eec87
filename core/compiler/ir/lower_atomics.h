// Emulates the atomics that a device lacks. An update of a float becomes a compare-and-swap loop on
// its bits, and an atomic on a private array becomes a plain load and store.
//
//   old = atomic max binding0 i x    =>    seen = load binding0 i
//                                          do
//                                            old = seen
//                                            seen = compare_exchange binding0 i (max old x) old
//                                          while seen != old
#pragma once

#include "core/base/atomic_features.h"
#include "core/compiler/ir/ir.h"

namespace sw::ir {

// Returns an equivalent kernel with no atomic on a private array, and none on floats except the
// adds that the features allow. It may need 64-bit integer atomics even if the device has none, so
// the caller must check for those.
Kernel LowerAtomics(Kernel kernel, const AtomicFeatures& global, const AtomicFeatures& local);

}  // namespace sw::ir
