// The CPU's kernel for a map with transposed operands. A workgroup copies a square tile of each
// into local memory, reading along the operand's contiguous axis, and then takes it column by
// column.
//
// A column is read one element at a time, so narrow elements of several rows are first packed into
// one word. With 8 rows of bytes, each column takes 2 loads instead of 8:
//
//   word 0 = rows 0, 2, 4, 6
//   word 1 = rows 1, 3, 5, 7

#include <algorithm>

#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/team.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/hints.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;

// So many columns are unpacked before any is read. A load of what several stores have only just
// written would wait for those, and for all stores to memory before them.
constexpr int kBatch = 32;

class HostSquareEmitter {
 public:
  HostSquareEmitter(const GenericNest& generic, std::span<const Storage> storages)
      : nest_(generic.nest),
        schedule_(generic.schedule),
        writer_(generic, storages),
        b_(writer_.builder()),
        team_(writer_),
        rows_(SideAlong(schedule_.lane_axis)),
        columns_(SideAlong(schedule_.cross_axis.value_or(0))) {}

  Dispatch Emit() && {
    std::vector<Tile> tiles;
    for (const int term : schedule_.crosswise_terms) Stage(tiles.emplace_back(MakeTile(term)));
    b_.Barrier();
    const Value batch = writer_.Index(kBatch);
    const auto take_batch = [&](Value first) {
      const Value count = Min(columns_.length - first, batch);
      InLockstep(count, [&](Value i) {
        for (const Tile& tile : tiles) Unpack(tile, IndexAdd(first, i), i);
      });
      b_.Barrier();
      b_.If(team_.lane < rows_.length,
            [&] { InLockstep(count, [&](Value i) { Compute(tiles, IndexAdd(first, i), i); }); });
      b_.Barrier();
    };
    writer_.For(writer_.Index(0), columns_.length, batch, take_batch, ir::kLockstep);
    return std::move(writer_).Finish();
  }

 private:
  // The square's extent along one axis.
  struct Side {
    size_t axis;
    Value first;
    Value length;
  };

  struct Tile {
    int term;
    DType element;
    DType word;
    int parts;        // of a word
    Value word_rows;  // Part i of the words holds so many rows, from i times that on.
    int words;        // a local array, as is the next
    int columns;      // a batch of unpacked ones, if words have several parts
  };

  Side SideAlong(size_t axis) {
    const Value size = writer_.Index(schedule_.square_size);
    const Value first = IndexMul(team_.indices[axis], size);
    return {axis, first, Min(writer_.Size(nest_.extents[axis]) - first, size)};
  }

  Tile MakeTile(int term) {
    constexpr int kMostParts = 8;
    const DType held = HeldAs(nest_.terms[term].dtype);
    const DType element = held == DType::kBool ? DType::kUint8 : held;
    const int parts = std::max(kMostParts / ItemSize(element), 1);
    const DType word = parts > 1 ? DType::kUint64 : element;
    const auto size = static_cast<uint32_t>(schedule_.square_size);
    const Value word_rows = (rows_.length + writer_.Index(parts - 1)) / writer_.Index(parts);
    const int words = b_.AddLocalArray(word, size / parts * schedule_.square_pitch);
    return {term,
            element,
            word,
            parts,
            word_rows,
            words,
            parts > 1 ? b_.AddLocalArray(element, kBatch * schedule_.square_pitch) : -1};
  }

  void InLockstep(Value count, const std::function<void(Value)>& body) {
    writer_.For(writer_.Index(0), count, writer_.Index(1), body, ir::kLockstep);
  }

  Point PointAt(Value row, Value column) const {
    Point point{team_.indices};
    point.indices[rows_.axis] = IndexAdd(rows_.first, row);
    point.indices[columns_.axis] = IndexAdd(columns_.first, column);
    return point;
  }

  Value WordIndex(Value row, Value column) {
    return IndexAdd(IndexMul(row, writer_.Index(schedule_.square_pitch)), column);
  }

  Value RowOfPart(const Tile& tile, Value word_row, int part) {
    return IndexAdd(IndexMul(tile.word_rows, writer_.Index(part)), word_row);
  }

  // The last parts may reach past the square, and then repeat its last row.
  Value LoadWord(const Tile& tile, Value word_row) {
    Value word;
    for (int part = 0; part < tile.parts; ++part) {
      const Value row = Min(RowOfPart(tile, word_row, part), rows_.length - writer_.Index(1));
      const Value element =
          Convert(writer_.LoadAt(nest_.terms[tile.term], PointAt(row, team_.lane)), tile.element);
      if (tile.parts == 1) return element;
      const Value bits = Convert(Bitcast(element, UnsignedOfBits(Bits(tile.element))), tile.word);
      word = part == 0 ? bits : word | (bits << bits.Like(part * Bits(tile.element)));
    }
    return word;
  }

  void Stage(const Tile& tile) {
    b_.If(team_.lane < columns_.length, [&] {
      InLockstep(tile.word_rows, [&](Value row) {
        b_.LocalStore(tile.words, WordIndex(row, team_.lane), LoadWord(tile, row));
      });
    });
  }

  void Unpack(const Tile& tile, Value column, Value in_batch) {
    if (tile.parts == 1) return;
    b_.If(team_.lane < tile.word_rows, [&] {
      const Value word = b_.LocalLoad(tile.words, WordIndex(team_.lane, column));
      for (int part = 0; part < tile.parts; ++part) {
        const Value bits = Convert(word >> word.Like(part * Bits(tile.element)),
                                   UnsignedOfBits(Bits(tile.element)));
        b_.LocalStore(tile.columns, WordIndex(in_batch, RowOfPart(tile, team_.lane, part)),
                      Bitcast(bits, tile.element));
      }
    });
  }

  void Compute(std::span<const Tile> tiles, Value column, Value in_batch) {
    const Point point = PointAt(team_.lane, column);
    NestWriter::Values values = writer_.NoValues(1);
    for (const Tile& tile : tiles) {
      const Value element = tile.parts == 1
                                ? b_.LocalLoad(tile.words, WordIndex(team_.lane, column))
                                : b_.LocalLoad(tile.columns, WordIndex(in_batch, team_.lane));
      values[0][tile.term] = Cast(element, HeldAs(nest_.terms[tile.term].dtype));
    }
    writer_.Evaluate({&point, 1}, columns_.axis, values);
    for (const Store& store : nest_.stores) writer_.StoreTerm(store, point, values[0]);
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  NestWriter writer_;
  ir::Builder& b_;
  Team team_;
  // The operands' rows, which are the columns of the result.
  const Side rows_;
  const Side columns_;
};

}  // namespace

Dispatch EmitHostTranspose(const GenericNest& generic, std::span<const Storage> storages) {
  return HostSquareEmitter(generic, storages).Emit();
}

}  // namespace sw
