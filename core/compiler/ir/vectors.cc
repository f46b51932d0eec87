#include "core/compiler/ir/vectors.h"

namespace sw::ir {
namespace {

constexpr int kWordBits = 32;

// Takes the first word's worth of the elements.
Value TakeWord(std::span<const Value>& elements) {
  const int bits = Bits(elements[0].type());
  Value word;
  for (int shift = 0; shift < kWordBits; shift += bits, elements = elements.subspan(1)) {
    const Value part = Convert(Bitcast(elements[0], UnsignedOfBits(bits)), DType::kUint32);
    word = shift == 0 ? part : word | (part << part.Like(shift));
  }
  return word;
}

}  // namespace

std::vector<Value> Pack(std::span<const Value> elements) {
  Builder& builder = elements[0].builder();
  const DType type = PieceOf(static_cast<int>(elements.size()) * ItemSize(elements[0].type()));
  if (!IsVector(type)) return {TakeWord(elements)};
  std::vector<Value> pieces;
  while (!elements.empty()) {
    Value& piece = pieces.emplace_back(builder.Constant(type, 0));
    for (int i = 0; i < Bits(type) / kWordBits; ++i) {
      piece = builder.Emit(Op::kInsert, type, piece, TakeWord(elements), {}, i);
    }
  }
  return pieces;
}

std::vector<Value> Unpack(std::span<const Value> pieces, DType type) {
  std::vector<Value> elements;
  for (const Value piece : pieces) {
    for (int i = 0; i < Bits(piece.type()) / kWordBits; ++i) {
      const Value word = IsVector(piece.type())
                             ? piece.builder().Emit(Op::kExtract, DType::kUint32, piece, {}, {}, i)
                             : piece;
      for (int shift = 0; shift < kWordBits; shift += Bits(type)) {
        const Value part = shift == 0 ? word : word >> word.Like(shift);
        elements.push_back(Bitcast(Convert(part, UnsignedOfBits(Bits(type))), type));
      }
    }
  }
  return elements;
}

}  // namespace sw::ir
