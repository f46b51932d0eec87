// Division of an index by a size that is known when the dispatch is made.
#pragma once

#include <bit>

#include "core/compiler/dispatch_writer.h"

namespace sw {

// For a number that is not negative. `size` is the divisor's field of the constants. A GPU has no
// instruction for this, but given int64 and two more fields it can multiply instead.
inline ir::Value Quotient(DispatchWriter& writer, ir::Value number, ir::Value size, int64_t divisor,
                          bool multiplies) {
  const DType natural = UnsignedOfBits(Bits(number.type()));
  if (!multiplies || natural != DType::kUint32) {
    return Convert(Convert(number, natural) / Convert(size, natural), number.type());
  }
  // Granlund and Montgomery's factor for numbers of 31 bits.
  const int shift = 31 + static_cast<int>(std::bit_width(static_cast<uint64_t>(divisor) - 1));
  const uint64_t factor = ((uint64_t{1} << shift) / divisor) + 1;
  const auto wide = [](ir::Value narrow) { return Convert(narrow, DType::kUint64); };
  const ir::Value product = wide(Convert(number, natural)) * wide(writer.Param(natural, factor));
  return Convert(product >> wide(writer.Param(natural, shift)), number.type());
}

}  // namespace sw
