// Scheduling tiles a loop nest and assigns its iterations to work-items. On the CPU, for example:
//
//   for reduced i0 < 63, i1 < 512: ...
//     =>  3 x 1024 work-items, in teams of 1024 along i1, 63 steps, split into 3 chunks
//
// A team is the work-items that share one result or row, or else one tile of results. Its members,
// the lanes, lie along the lane axis, which is cut into tiles of team_size * unroll elements. Each
// team takes one point of the axes that are not reduced, counting the lane axis in tiles, and loops
// over the reduced ones. An iteration of that loop is a step. A long reduction is split into chunks
// of steps, as in split-K, and a further nest combines their partial results (split.h).
//
// A nest of rows has one team for each row, which holds the whole row. A map with a transposed
// operand has square tiles instead, which a workgroup transposes in local memory.
//
// A schedule depends on the shape and the kind of device alone, so results never depend on timing
// or on the number of threads.
#pragma once

#include "core/compiler/fusion/loop_nest.h"
#include "core/compiler/ir/keep_subnormals.h"

namespace sw {

struct DeviceTraits;

// With fewer elements, nests on the CPU share a kernel instead of having one fitted to their sizes.
inline constexpr int64_t kFewestForOwnKernel = 8192;

// How an inner loop is emitted (inner_loops.h).
struct InnerSchedule {
  int unroll = 1;
  // If so, `unroll` is its extent, and no loop is left.
  bool is_complete = false;
  // The length of a private array with an element for each iteration, if there is such an array.
  int capacity = 0;
};

struct Schedule {
  size_t lane_axis;
  uint32_t group_size;
  uint32_t team_size;  // a power of two, as is the group size
  // The kernel reads the team size from its constants, so that one kernel serves every row length.
  bool has_variable_teams = false;
  int unroll = 1;
  // A work-item's elements come in runs of so many neighbours, which move as vectors (vectors.h).
  int run = 1;
  // Whether the CPU's tiles divide the lane axis evenly, so that no element needs a guard.
  bool has_whole_tiles = false;
  // If nonzero, a tile is this many whole rows, so that short rows fill a block on the CPU. The
  // rows run along the last axis, and the lane axis is the one before it.
  int64_t packed_rows = 0;
  // In a map on the CPU (host_maps.h), a workgroup loops over so many indexes of each axis outside
  // the lane axis. It may also unroll the last axis, which then has this extent.
  Dims block;
  int unrolled_row = 0;
  // Whether each team holds one whole row, as a nest of rows needs.
  bool holds_rows = false;
  // In a nest of rows, how many of a work-item's elements are in bounds and so need no guard.
  int whole_points = 1;

  // With square tiles, the axis along which the transposed loads, `crosswise_terms`, are
  // contiguous.
  std::optional<size_t> cross_axis;
  int64_t square_size = 0;
  int64_t square_pitch = 0;  // from row to row in local memory
  std::vector<int> crosswise_terms;

  Dims counts;  // the nest's extents, with tiles along the lane axis
  int64_t steps = 1;
  int64_t chunks = 1;
  // A chunk has more steps than one accumulator may take. So each block of kMostSteps has its own,
  // and a further one takes the blocks' totals.
  bool accumulates_blocks = false;
  // Chunk c takes steps c, c + chunks, ... instead of a run of them.
  bool interleaves_chunks = false;
  // If nonzero, a team takes all steps but its last without a guard, and reads this many parts of
  // its chunk side by side, as independent memory streams. Then only the lane axis is reduced and
  // `unroll` is 1.
  int strands = 0;
  // If nonzero, the lanes of a team on the CPU wait for each other after so many steps, so that
  // they run through memory together. In between, their accumulators stay in registers.
  int lockstep_steps = 0;
  // A team of a search, such as `any`, stops once it has a hit.
  bool exits_early = false;
  // Accumulators may have fewer than 32 bits, where that is exact.
  bool narrows_accumulators = false;
  // Extremes of floats take OrderKeys even if the device keeps subnormals.
  bool prefers_order_keys = false;
  int64_t teams = 1;

  std::vector<InnerSchedule> inner_loops;
  // Loads in inner loops that are the same in every step. Each work-item keeps its elements in
  // registers or in a private array.
  std::vector<int> hoisted_loads;

  DType index_type;
  bool is_on_host = false;
  bool streams_large_arrays = false;
  bool multiplies_to_divide = false;  // see Quotient
  ir::Flushing flushing;              // see OrderKeys

  int64_t tile_size() const {
    if (cross_axis) return square_size;
    return packed_rows > 0 ? packed_rows : int64_t{team_size} * unroll;
  }
  int64_t group_count() const { return ((teams - 1) / (group_size / team_size)) + 1; }
};

// For both of these the nest must have been through Simplify. ChooseTeams is the first step of
// ScheduleNest: it sets only the lane axis and the sizes of teams, workgroups and tiles.
Schedule ChooseTeams(const LoopNest& nest, const DeviceTraits& device);
// It marks the accesses that will be vectors.
Schedule ScheduleNest(LoopNest& nest, std::span<const Storage> storages,
                      const DeviceTraits& device);
// The type that holds the nest's addresses, and the schedule's numbers of teams and steps.
DType IndexTypeOf(const LoopNest& nest, const Schedule& schedule,
                  std::span<const Storage> storages);

std::string ToText(const Schedule& schedule);

}  // namespace sw
