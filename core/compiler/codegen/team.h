// Emits the index arithmetic that locates a work-item in a scheduled nest: its team's indices, and
// its lane in the team. With workgroups of 256 and teams of 16:
//
//   team = group * 16 + (local_id >> 4)      unravelled over the axes that are not reduced
//   lane = local_id & 15
#pragma once

#include "core/compiler/codegen/nest_writer.h"

namespace sw {

class Team {
 public:
  explicit Team(NestWriter& writer);

  // The position of the chunk index in `indices`, after the nest's axes.
  size_t chunk_axis() const { return nest_.extents.size(); }
  std::vector<size_t> Axes(bool reduced) const;
  // Sets the indices along `axes` from a row-major number.
  void Unravel(ir::Value number, const std::vector<size_t>& axes);
  // Adds to an optional condition that the team is in bounds. The last workgroup may have spare
  // teams.
  ir::Value Where(ir::Value condition) const;

  // Along the lane axis: the work-item's first index in the current tile, and the tile's extent.
  ir::Value FirstIndex() const;
  ir::Value TileSize() const;
  // Runs `body` on the work-item's elements of the current tile, if it has any.
  void ForTile(const std::function<void(std::span<const NestWriter::Point>)>& body) const;
  // Likewise for packed rows: the tile is the `count` rows from row `first` on.
  void ForPackedRows(ir::Value first, ir::Value count,
                     const std::function<void(const NestWriter::Point&)>& body) const;

  // Combines the values of the team's work-items, and gives each of them the result.
  ir::Value Reduce(ir::Value value, ir::Op combine) const;

  // The index along each axis, counted in tiles where the axis is tiled, and then the chunk index.
  absl::InlinedVector<ir::Value, 6> indices;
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
