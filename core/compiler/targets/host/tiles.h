// Follows the rows and columns of a workgroup through index arithmetic and comparisons.
#pragma once

#include <optional>

#include "core/compiler/targets/host/value.h"

namespace sw::host {

// For a value that is tiled or affine.
Tiled AsTiled(Writer& writer, const Value& value);

// Gives `result`, which the instruction has computed in lanes from a and b, its form as a tile if
// it has one. `constant` is b's value if that is known.
void DescribeTile(Writer& writer, const ir::Instruction& instruction, DType type, const Value& a,
                  const Value& b, std::optional<uint64_t> constant, Value& result);

}  // namespace sw::host
