// Packs neighbouring elements into words and vectors of words, as they lie in memory.
#pragma once

#include <span>

#include "core/compiler/ir/builder.h"

namespace sw::ir {

inline constexpr int kVectorBytes = 16;

// The type in which a run of so many bytes moves: a power of two, and at least 4.
constexpr DType PieceOf(int bytes) {
  if (bytes >= kVectorBytes) return kWords4;
  return bytes == 8 ? kWords2 : DType::kUint32;
}

// The elements are integers or floats of at most 32 bits, and the pieces have the type of PieceOf.
std::vector<Value> Pack(std::span<const Value> elements);
std::vector<Value> Unpack(std::span<const Value> pieces, DType type);

}  // namespace sw::ir
