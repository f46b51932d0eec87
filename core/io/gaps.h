// Moves strided views of one memory closer together, so that what none of them uses is not stored.
// For an x of shape (1000, 500), as [extent:stride, ...]+offset:
//
//   x[:, 7:9]    [1000:500, 2:1]+7          [1000:4, 2:1]
//   x[:, 8]      [1000:500]+8         ->    [1000:4]+1
//   x[::2, 90]   [500:1000]+90              [500:8]+2
#pragma once

#include <vector>

#include "core/memory/layout.h"

namespace sw::io {

// The layouts are not empty, and their offsets count from the same element. Returns how many
// elements they then reach over, from 0. Two elements meet exactly if they did before, and a
// reshape of a layout needs a copy exactly if it did before. Layouts that cross, as a row and a
// column do, keep their distances.
int64_t CloseGaps(std::vector<Layout>& layouts);

}  // namespace sw::io
