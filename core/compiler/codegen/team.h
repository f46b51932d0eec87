// Where a work-item stands in a scheduled nest: its team's indices, and its lane in the team.
#pragma once

#include "core/compiler/codegen/nest_writer.h"

namespace sw {

class Team {
 public:
  Team(NestWriter& writer, const LoopNest& nest, const Schedule& schedule);

  // Where the chunk is among the indices, which is after the nest's axes.
  size_t chunk_axis() const { return nest_.extents.size(); }
  std::vector<size_t> Axes(bool reduced) const;
  // Sets the indices along `axes` from a row-major number.
  void Unravel(ir::Value number, const std::vector<size_t>& axes);
  // The condition, and that the team exists.
  ir::Value Where(ir::Value condition) const;

  // Along the lane axis: the work-item's first index in the current tile, and the tile's extent.
  ir::Value FirstIndex() const;
  ir::Value TileSize() const;
  // Runs `body` on the work-item's elements of the current tile, if it has any.
  void ForTile(const std::function<void(std::span<const NestWriter::Point>)>& body) const;

  absl::InlinedVector<ir::Value, 6> indices;  // with tiles for the axes that have them
  ir::Value lane_extent;
  ir::Value lane;
  ir::Value size;
  ir::Value exists;  // nothing if every team does

 private:
  NestWriter& writer_;
  const LoopNest& nest_;
  const Schedule& schedule_;
};

}  // namespace sw
