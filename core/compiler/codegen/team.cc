#include "core/compiler/codegen/team.h"

#include <bit>

namespace sw {

using ir::Value;

Team::Team(NestWriter& writer)
    : writer_(writer), nest_(writer.generic().nest), schedule_(writer.generic().schedule) {
  indices.assign(nest_.extents.size() + 1, writer_.Index(0));
  lane_extent = writer_.Size(nest_.extents[schedule_.lane_axis]);
  Value team = writer_.GroupNumber();
  lane = writer_.builder().LocalId(schedule_.index_type);
  size = writer_.Index(schedule_.team_size);
  if (schedule_.has_variable_teams || schedule_.team_size < schedule_.group_size) {
    Value bits = writer_.Index(std::countr_zero(schedule_.team_size));
    Value teams_in_group = writer_.Index(schedule_.group_size / schedule_.team_size);
    if (schedule_.has_variable_teams) {
      bits = writer_.Size(writer_.generic().team_bits);
      size = writer_.Index(1) << bits;
      teams_in_group = writer_.Index(schedule_.group_size) >> bits;
    }
    team = IndexAdd(IndexMul(team, teams_in_group), lane >> bits);
    lane = lane & (size - writer_.Index(1));
    exists = team < writer_.Size(schedule_.teams);
  }
  std::vector<size_t> axes = Axes(/*reduced=*/false);
  if (schedule_.chunks > 1) {
    axes.insert(nest_.IsReduced(schedule_.lane_axis) ? axes.end() : axes.begin(), chunk_axis());
  }
  Unravel(team, axes);
}

std::vector<size_t> Team::Axes(bool reduced) const {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < chunk_axis(); ++axis) {
    if (nest_.IsReduced(axis) == reduced) axes.push_back(axis);
  }
  return axes;
}

void Team::Unravel(Value number, const std::vector<size_t>& axes) {
  if (axes.empty()) return;
  NestWriter::Point point{indices};
  writer_.Unravel(number, {axes.begin(), axes.end()}, point);
  indices = point.indices;
}

Value Team::Where(Value condition) const {
  if (!exists.exists()) return condition;
  return condition.exists() ? condition & exists : exists;
}

Value Team::TileSize() const {
  return schedule_.has_variable_teams ? IndexMul(size, writer_.Index(schedule_.unroll))
                                      : writer_.Index(schedule_.tile_size());
}

Value Team::FirstIndex() const {
  return IndexAdd(IndexMul(indices[schedule_.lane_axis], TileSize()),
                  IndexMul(lane, writer_.Index(schedule_.run)));
}

void Team::ForTile(const std::function<void(std::span<const NestWriter::Point>)>& body) const {
  const Value first = FirstIndex();
  const auto take = [&] {
    std::vector<NestWriter::Point> points(schedule_.unroll, {indices});
    for (int i = 0; i < schedule_.unroll; ++i) {
      const int in_run = i % schedule_.run;
      const Value start = IndexAdd(first, IndexMul(size, writer_.Index(i - in_run)));
      points[i].indices[schedule_.lane_axis] = IndexAdd(start, writer_.Index(in_run));
      if (i >= schedule_.run) points[i].exists = start < lane_extent;
    }
    body(points);
  };
  schedule_.has_whole_tiles ? take() : writer_.builder().If(Where(first < lane_extent), take);
}

void Team::ForPackedRows(Value first, Value count,
                         const std::function<void(const NestWriter::Point&)>& body) const {
  const size_t axis = schedule_.lane_axis;
  const Value length = writer_.Size(nest_.extents.back());
  const Value row = lane / length;
  NestWriter::Point unwrapped{indices};
  unwrapped.indices[axis] = first;
  unwrapped.indices[axis + 1] = lane;
  NestWriter::Point point{.indices = indices, .unwrapped = &unwrapped};
  point.indices[axis] = IndexAdd(first, row);
  point.indices[axis + 1] = lane - (row * length);
  writer_.builder().If(lane < IndexMul(count, length), [&] { body(point); });
}

Value Team::Reduce(Value value, ir::Op combine) const {
  const ir::TeamReduction reduction{combine, schedule_.team_size};
  if (reduction.team_size == 1) return value;
  if (!schedule_.has_variable_teams) return TeamReduce(value, reduction);
  const Value bits = Convert(writer_.Size(writer_.generic().team_bits), DType::kInt32);
  return value.builder().Emit(ir::Op::kTeamReduce, value.type(), value, bits, {},
                              reduction.Encode());
}

}  // namespace sw
