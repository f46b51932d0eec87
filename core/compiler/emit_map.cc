// The kernel for a nest without reductions.

#include "core/compiler/emit.h"
#include "core/compiler/team.h"

namespace sw {
namespace {

using ir::Value;
using Point = KernelWriter::Point;
using Values = KernelWriter::Values;

class MapEmitter {
 public:
  MapEmitter(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages)
      : nest_(nest),
        schedule_(schedule),
        writer_(nest, schedule, storages),
        b_(writer_.builder()),
        team_(writer_, nest, schedule) {}

  Dispatch Emit() && {
    if (schedule_.packed_rows > 0) {
      MapPackedRows();
    } else if (schedule_.loads_ahead) {
      const Value first = team_.FirstIndex();
      b_.If(team_.Where(first < team_.lane_extent), [&] { MapLoadingAhead(first); });
    } else {
      team_.ForTile(
          [&](std::span<const Point> points) { Map(points, writer_.NoValues(points.size())); });
    }
    return std::move(writer_).Finish(schedule_.group_count(), EstimateCost(nest_));
  }

 private:
  void Map(std::span<const Point> points, Values values) {
    writer_.Evaluate(points, schedule_.lane_axis, values);
    for (size_t i = 0; i < points.size(); ++i) {
      for (const Store& store : nest_.stores) writer_.StoreTerm(store, points[i], values[i]);
    }
  }

  Point PointAt(Value index, Value exists = {}) const {
    Point point{team_.indices, exists};
    point.indices[schedule_.lane_axis] = index;
    return point;
  }

  void MapPackedRows() {
    const Value rows = writer_.Size(schedule_.packed_rows);
    const Value length = writer_.Size(nest_.extents.back());
    const Value first = IndexMul(team_.indices[schedule_.lane_axis], rows);
    const Value row = team_.lane / length;
    Point unwrapped = PointAt(first);
    unwrapped.indices[schedule_.lane_axis + 1] = team_.lane;
    Point point = PointAt(IndexAdd(first, row));
    point.indices[schedule_.lane_axis + 1] = team_.lane - (row * length);
    point.unwrapped = &unwrapped;
    b_.If(team_.lane < IndexMul(Min(rows, team_.lane_extent - first), length),
          [&] { Map({&point, 1}, writer_.NoValues(1)); });
  }

  void MapLoadingAhead(Value first) {
    const uint64_t lane_axis = uint64_t{1} << schedule_.lane_axis;
    const Point start = PointAt(first);
    Values steady = writer_.NoValues(1);
    writer_.Evaluate({&start, 1}, schedule_.lane_axis, steady,
                     [&](int term) { return !writer_.VariesAlong(term, lane_axis); });
    std::vector<std::pair<int, Value>> loaded;
    for (int t = 0; t < std::ssize(nest_.terms); ++t) {
      if (nest_.terms[t].kind != Term::Kind::kLoad || steady[0][t].exists()) continue;
      loaded.emplace_back(t, b_.Variable(writer_.LoadAt(nest_.terms[t], start)));
    }
    const Value end = Min(team_.lane_extent, IndexAdd(first, team_.TileSize()));
    const Value index = b_.Variable(first);
    const auto step = [&] {
      const Point point = PointAt(b_.Get(index));
      const Value next = IndexAdd(point.indices[schedule_.lane_axis], team_.size);
      Values values = steady;
      for (const auto& [term, variable] : loaded) {
        values[0][term] = b_.Get(variable);
        b_.Set(variable, writer_.LoadAt(nest_.terms[term], PointAt(next, next < end)));
      }
      Map({&point, 1}, std::move(values));
      b_.Set(index, next);
    };
    b_.While([&] { return b_.Get(index) < end; }, step);
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  KernelWriter writer_;
  ir::Builder& b_;
  Team team_;
};

}  // namespace

Dispatch EmitMap(const LoopNest& nest, const Schedule& schedule,
                 std::span<const Storage> storages) {
  return MapEmitter(nest, schedule, storages).Emit();
}

}  // namespace sw
