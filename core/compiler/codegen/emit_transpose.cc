// A GPU's kernel for a map with transposed operands. A workgroup copies a square tile of each into
// local memory, reading along the operand's contiguous axis. After a barrier it reads the tile by
// columns, so that the stores are contiguous too.

#include <bit>

#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/team.h"
#include "core/compiler/graph/conversion.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;

class SquareEmitter {
 public:
  SquareEmitter(const GenericNest& generic, std::span<const Storage> storages)
      : nest_(generic.nest),
        schedule_(generic.schedule),
        cross_axis_(schedule_.cross_axis.value_or(0)),
        rows_at_once_(schedule_.group_size / schedule_.square_size),
        writer_(generic, storages),
        b_(writer_.builder()),
        team_(writer_) {
    for (const int term : schedule_.crosswise_terms) {
      const DType type = HeldAs(nest_.terms[term].dtype);
      const auto length = static_cast<uint32_t>(schedule_.square_size * schedule_.square_pitch);
      tiles_.push_back(
          {term, b_.AddLocalArray(type == DType::kBool ? DType::kUint8 : type, length)});
    }
  }

  Dispatch Emit() && {
    const Side across = SideAlong(cross_axis_, writer_.Size(nest_.extents[cross_axis_]));
    const Side along = SideAlong(schedule_.lane_axis, team_.lane_extent);
    ForRows(along, across, [&](const Rows& rows) { Stage(rows); });
    b_.Barrier();
    ForRows(across, along, [&](const Rows& rows) { Compute(rows); });
    return std::move(writer_).Finish();
  }

 private:
  struct Tile {
    int term;
    int array;
  };

  // The square's extent along one axis.
  struct Side {
    size_t axis;
    Value first;
    Value length;  // to the end of the axis, so it may exceed the square
  };

  // A work-item's elements in some rows of the square.
  struct Rows {
    std::vector<Point> points;
    std::vector<Value> numbers;
    Value column;
  };

  Side SideAlong(size_t axis, Value extent) {
    const Value first = IndexMul(team_.indices[axis], writer_.Index(schedule_.square_size));
    return {axis, first, extent - first};
  }

  // A workgroup as wide as the square loops over the rows. In a larger one each work-item has only
  // a few rows, which are unrolled.
  void ForRows(const Side& down, const Side& across, const std::function<void(const Rows&)>& body) {
    const Value size = writer_.Index(schedule_.square_size);
    Rows rows{.column = rows_at_once_ > 1 ? team_.lane & writer_.Index(schedule_.square_size - 1)
                                          : team_.lane};
    const auto add_row = [&](Value number, Value exists) {
      Point& point = rows.points.emplace_back(Point{team_.indices, exists});
      point.indices[down.axis] = IndexAdd(down.first, number);
      point.indices[across.axis] = IndexAdd(across.first, rows.column);
      rows.numbers.push_back(number);
    };
    b_.If(rows.column < across.length, [&] {
      if (rows_at_once_ > 1) {
        const Value first =
            team_.lane >> writer_.Index(std::countr_zero<uint64_t>(schedule_.square_size));
        for (int64_t row = 0; row < schedule_.square_size; row += rows_at_once_) {
          const Value number = IndexAdd(first, writer_.Index(row));
          add_row(number, number < down.length);
        }
        return body(rows);
      }
      const Value end = Min(down.length, size);
      const Value next = b_.Variable(writer_.Index(0));
      b_.While([&] { return b_.Get(next) < end; },
               [&] {
                 add_row(b_.Get(next), {});
                 body(rows);
                 b_.Set(next, IndexAdd(rows.numbers[0], writer_.Index(1)));
               });
    });
  }

  Value LocalIndex(Value row, Value column) {
    return IndexAdd(IndexMul(row, writer_.Index(schedule_.square_pitch)), column);
  }

  void Stage(const Rows& rows) {
    for (const auto& [term, array] : tiles_) {
      std::vector<Value> loaded;
      loaded.reserve(rows.points.size());
      for (const Point& point : rows.points) {
        loaded.push_back(writer_.LoadAt(nest_.terms[term], point));
      }
      for (size_t i = 0; i < loaded.size(); ++i) {
        const bool is_bool = loaded[i].type() == DType::kBool;
        b_.LocalStore(array, LocalIndex(rows.numbers[i], rows.column),
                      is_bool ? Convert(loaded[i], DType::kUint8) : loaded[i]);
      }
    }
  }

  void Compute(const Rows& rows) {
    NestWriter::Values values = writer_.NoValues(rows.points.size());
    for (size_t i = 0; i < values.size(); ++i) {
      for (const auto& [term, array] : tiles_) {
        values[i][term] = Cast(b_.LocalLoad(array, LocalIndex(rows.column, rows.numbers[i])),
                               HeldAs(nest_.terms[term].dtype));
      }
    }
    writer_.Evaluate(rows.points, cross_axis_, values);
    for (size_t i = 0; i < values.size(); ++i) {
      for (const Store& store : nest_.stores) writer_.StoreTerm(store, rows.points[i], values[i]);
    }
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  const size_t cross_axis_;
  const int64_t rows_at_once_;
  NestWriter writer_;
  ir::Builder& b_;
  Team team_;
  std::vector<Tile> tiles_;
};

}  // namespace

Dispatch EmitTranspose(const GenericNest& generic, std::span<const Storage> storages) {
  return SquareEmitter(generic, storages).Emit();
}

}  // namespace sw
