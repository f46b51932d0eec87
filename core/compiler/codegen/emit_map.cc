// The kernel for a nest without reductions.

#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/team.h"
#include "core/compiler/ir/hints.h"
#include "core/compiler/ir/redo.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;
using Values = NestWriter::Values;

class MapEmitter {
 public:
  MapEmitter(const GenericNest& generic, std::span<const Storage> storages)
      : nest_(generic.nest),
        schedule_(generic.schedule),
        writer_(generic, storages),
        b_(writer_.builder()),
        team_(writer_) {}

  Dispatch Emit() && {
    if (schedule_.packed_rows > 0) {
      MapPackedRows();
    } else {
      team_.ForTile([&](std::span<const Point> points) {
        points.size() == 1 ? MapBlock(points[0], 0) : MapUnrolled(points);
      });
    }
    return std::move(writer_).Finish();
  }

 private:
  void Map(const Point& point) { writer_.StoreAll({&point, 1}, writer_.Evaluate({&point, 1})); }

  // Loops over the block's axes from this one on. Along those, the point's indexes count blocks.
  void MapBlock(Point point, size_t axis) {
    // A narrower team is one strip of machine code, which can then keep its mask in a register.
    constexpr uint32_t kWidestStrip = 16;
    if (axis == schedule_.block.size())
      return schedule_.unrolled_row > 0 ? MapRow(point) : Map(point);
    if (schedule_.block[axis] == 1) return MapBlock(point, axis + 1);
    const Value size = writer_.Size(schedule_.block[axis]);
    const Value first = IndexMul(point.indices[axis], size);
    const Value end = Min(IndexAdd(first, size), writer_.Size(nest_.extents[axis]));
    const auto take = [&](Value index) {
      point.indices[axis] = index;
      MapBlock(point, axis + 1);
    };
    writer_.For(first, end, writer_.Index(1), take,
                schedule_.team_size > kWidestStrip ? ir::kLockstep : 0);
  }

  // Each store takes the whole row before the next does, so that a target can interleave it.
  void MapRow(const Point& point) {
    const size_t axis = nest_.extents.size() - 1;
    std::vector<Point> points(schedule_.unrolled_row, point);
    for (int i = 0; i < schedule_.unrolled_row; ++i) points[i].indices[axis] = writer_.Index(i);
    Values values = writer_.NoValues(points.size());
    writer_.Evaluate(points, axis, values);
    for (const Store& store : nest_.stores) {
      for (size_t i = 0; i < points.size(); ++i) writer_.StoreTerm(store, points[i], values[i]);
    }
  }

  // The unrolled code has only the fast paths of math functions. If an argument needs a slow path,
  // the work-item redoes its elements in a loop, so that each slow path is emitted once
  // (ir/redo.h).
  void MapUnrolled(std::span<const Point> points) {
    const Values values = writer_.Evaluate(points);
    const auto one_by_one = [&] {
      const Value first = points[0].indices[schedule_.lane_axis];
      const Value end = Min(team_.lane_extent, IndexAdd(first, team_.TileSize()));
      const Value run = writer_.Index(schedule_.run);
      writer_.For(first, end, IndexMul(team_.size, run), [&](Value start) {
        if (schedule_.run == 1) return Map(PointAt(start));
        writer_.For(start, IndexAdd(start, run), writer_.Index(1),
                    [&](Value index) { Map(PointAt(index)); });
      });
    };
    ir::CommitOrRedo(b_, [&] { writer_.StoreAll(points, values); }, one_by_one);
  }

  Point PointAt(Value index) const {
    Point point{team_.indices};
    point.indices[schedule_.lane_axis] = index;
    return point;
  }

  void MapPackedRows() {
    const Value rows = writer_.Size(schedule_.packed_rows);
    const Value first = IndexMul(team_.indices[schedule_.lane_axis], rows);
    team_.ForPackedRows(first, Min(rows, team_.lane_extent - first),
                        [&](const Point& point) { Map(point); });
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  NestWriter writer_;
  ir::Builder& b_;
  Team team_;
};

}  // namespace

Dispatch EmitMap(const GenericNest& generic, std::span<const Storage> storages) {
  return MapEmitter(generic, storages).Emit();
}

}  // namespace sw
