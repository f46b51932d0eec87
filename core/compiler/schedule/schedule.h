// How the iterations of a loop nest are dealt out to work-items.
//
// Work-items form teams. A team lies along one axis, the lane axis, which is cut into tiles of
// team_size * unroll elements. Each team takes one point of the axes that are not reduced, counting
// the lane axis in tiles, and steps through the reduced ones. A long reduction is cut into chunks
// of steps, whose partial results a further nest combines.
//
// A nest of rows has a team for each row, which holds all of it. A map that reads an array across
// its rows has square tiles instead, which a workgroup transposes in local memory.
//
// A schedule depends on the shape and the kind of device alone, so results never depend on timing
// or on the number of threads.
#pragma once

#include "core/compiler/fusion/loop_nest.h"
#include "core/compiler/ir/keep_subnormals.h"

namespace sw {

struct DeviceTraits;

struct Schedule {
  size_t lane_axis;
  uint32_t group_size;
  uint32_t team_size;  // a power of two, as is the group size
  // The kernel reads the team size from its constants, so that one kernel serves every row length.
  bool has_variable_teams = false;
  int unroll = 1;
  // Unless it is 0, a tile is this many whole runs along the last axis, which follows the lane
  // axis.
  int64_t packed_rows = 0;
  int whole_points = 1;  // in a nest of rows: how many of a work-item's elements always exist

  // The other axis of square tiles, and the terms that are loaded along it.
  std::optional<size_t> cross_axis;
  int64_t square_size = 0;
  int64_t square_pitch = 0;  // from row to row in local memory
  std::vector<int> crosswise_terms;

  Dims counts;  // the nest's extents, with tiles along the lane axis
  int64_t steps = 1;
  int64_t chunks = 1;
  // Chunk c takes steps c, c + chunks, ... instead of a run of them.
  bool interleaves_chunks = false;
  // A team walks this many parts of its chunk side by side. With more than one, the lane axis
  // alone is reduced and there is no unroll.
  int strands = 1;
  int64_t teams = 1;

  DType index_type;
  bool streams_large_arrays = false;
  bool multiplies_to_divide = false;  // see Quotient
  ir::Flushing flushing;              // see OrderKeys

  int64_t tile_size() const {
    if (cross_axis) return square_size;
    return packed_rows > 0 ? packed_rows : int64_t{team_size} * unroll;
  }
  int64_t group_count() const { return ((teams - 1) / (group_size / team_size)) + 1; }
};

// Whether a team can hold each row of a nest of rows, and that is faster than its parts in turn.
bool CanScheduleRows(LoopNest nest, const DeviceTraits& device);

// For a simplified nest.
Schedule ScheduleNest(const LoopNest& nest, std::span<const Storage> storages,
                      const DeviceTraits& device);

// Makes a nest with several chunks store each one's partial result in new temporaries, and returns
// the nest that combines those. Its stores then have one more stride, which is along the chunks.
LoopNest SplitReduction(LoopNest& nest, const Schedule& schedule, Graph& graph);

std::string ToText(const Schedule& schedule);

}  // namespace sw
