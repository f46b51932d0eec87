#include "core/compiler/codegen/team.h"

#include <bit>

#include "core/compiler/codegen/dispatch_writer.h"

namespace sw {

using ir::Value;

Team::Team(NestWriter& writer, const LoopNest& nest, const Schedule& schedule)
    : indices(nest.extents.size() + 1, writer.Index(0)),
      lane_extent(writer.Size(nest.extents[schedule.lane_axis])),
      writer_(writer),
      nest_(nest),
      schedule_(schedule) {
  Value team = writer_.GroupNumber();
  lane = writer_.builder().LocalId(schedule_.index_type);
  const auto fixed_or_variable = [&](int64_t value) {
    return schedule_.has_variable_teams ? writer_.Size(value) : writer_.Index(value);
  };
  size = fixed_or_variable(schedule_.team_size);
  if (schedule_.has_variable_teams || schedule_.team_size < schedule_.group_size) {
    team = IndexAdd(IndexMul(team, fixed_or_variable(schedule_.group_size / schedule_.team_size)),
                    lane >> fixed_or_variable(std::countr_zero(schedule_.team_size)));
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
  for (size_t i = axes.size(); i-- > 1;) {
    const int64_t count = axes[i] == chunk_axis() ? schedule_.chunks : schedule_.counts[axes[i]];
    const Value field = writer_.Size(count);
    const Value outer = Quotient(writer_, number, field, count, schedule_.multiplies_to_divide);
    indices[axes[i]] = number - (outer * field);
    number = outer;
  }
  if (!axes.empty()) indices[axes[0]] = number;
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
  return IndexAdd(IndexMul(indices[schedule_.lane_axis], TileSize()), lane);
}

void Team::ForTile(const std::function<void(std::span<const NestWriter::Point>)>& body) const {
  const Value first = FirstIndex();
  writer_.builder().If(Where(first < lane_extent), [&] {
    std::vector<NestWriter::Point> points(schedule_.unroll, {indices});
    for (int i = 0; i < schedule_.unroll; ++i) {
      const Value index = IndexAdd(first, IndexMul(size, writer_.Index(i)));
      points[i].indices[schedule_.lane_axis] = index;
      if (i > 0) points[i].exists = index < lane_extent;
    }
    body(points);
  });
}

}  // namespace sw
