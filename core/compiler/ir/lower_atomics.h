// Expresses the atomics that a device lacks with those that it has.
#pragma once

#include "core/base/atomic_features.h"
#include "core/compiler/ir/ir.h"

namespace sw::ir {

// An equivalent kernel with no atomic on a private array, and none on floats but the adds that the
// features allow. It may need 64-bit integer atomics whether or not they allow those.
Kernel LowerAtomics(Kernel kernel, const AtomicFeatures& global, const AtomicFeatures& local);

}  // namespace sw::ir
