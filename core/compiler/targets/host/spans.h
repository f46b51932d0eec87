// Tracks conditions that hold in consecutive lanes, so that loads and selects under them are copies
// of ranges and need no mask. For an index i that counts up along the lanes:
//
//   low < i & i < high    =>    the lanes from low + 1 - i[0] up to high - i[0]
#pragma once

#include "core/compiler/targets/host/value.h"

namespace sw::host {

// The lanes in which `a op b` is true, if they are known to be consecutive. `type` is that of the
// operands.
std::optional<Lanes> FindSpan(Writer& writer, ir::Op op, DType type, const Value& a,
                              const Value& b);

// Takes `inside` in the span and `outside` in the other active lanes, which have no mask. It reads
// no other elements of either.
Value Splice(Writer& writer, const Lanes& span, const Place& inside, const Place& outside);

// A select as a Splice, or no value if its condition has no span or a mask would serve better.
Value WriteSpanSelect(Writer& writer, int width, const std::array<Value, 3>& operands);

}  // namespace sw::host
