// Tracks the rows and columns of a workgroup through index arithmetic and comparisons, so that
// tiled accesses need no gather. With rows of 16 lanes, y = lane >> 4 and x = lane & 15:
//
//   y * pitch + x    =>    Tiled{.shift = 4, .base = 0, .stride = 1, .skip = pitch - 16}
//   y < h & x < w    =>    Rectangle{.shift = 4, .rows = h, .columns = w}
#pragma once

#include <optional>

#include "core/compiler/targets/host/value.h"

namespace sw::host {

// Returns the Tiled form of a value, which must be tiled or affine.
Tiled AsTiled(Writer& writer, const Value& value);

// Records in `result`, which the instruction has computed in lanes from a and b, its Tiled or
// Rectangle form if it has one. `constant` is b's value if that is known.
void DescribeTile(Writer& writer, const ir::Instruction& instruction, DType type, const Value& a,
                  const Value& b, std::optional<uint64_t> constant, Value& result);

}  // namespace sw::host
