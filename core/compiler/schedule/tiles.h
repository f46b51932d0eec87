// How a GPU's workgroup multiplies a tile. The factors pass through local memory in slabs, each a
// few steps of the depth. The tile is dealt out over a grid of owners, which keep their sums in
// registers: work-items that multiply scalars, or subgroups that multiply fragments (ir.h).
//
// Each array of two is for the rows of the left factor and the columns of the right one.
#pragma once

#include <array>

#include "core/compiler/ir/ir.h"

namespace sw {

struct DeviceTraits;

// The number of halves in a vector.
inline constexpr int kHalfRun = 8;
// The number of float32 sums in one.
inline constexpr int kSumRun = 4;

// A slab as it lies in local memory. It counts entries of the array, which are runs of elements.
struct SlabShape {
  int32_t lines;
  int32_t depth;
  bool lies_across;  // whether neighbours belong to different lines
  int32_t padding;   // It spreads what is not neighbouring over the banks of local memory.
  int32_t run = 1;

  int32_t pitch() const { return ((lies_across ? lines : depth) + padding) / run; }
  int32_t size() const { return (lies_across ? depth : lines) * pitch(); }
  int32_t Distance(int32_t line, int32_t step) const {
    return lies_across ? (step * pitch()) + (line / run) : (line * pitch()) + (step / run);
  }
};

struct TileShape {
  std::array<int32_t, 2> lines;
  std::array<int32_t, 2> grid;
  int32_t slab_depth;
  int32_t owner_size = 1;  // in work-items
  ir::FragmentShape fragments;

  int32_t group_size() const { return grid[0] * grid[1] * owner_size; }
  int32_t own_lines(size_t side) const { return lines[side] / grid[side]; }
  int32_t fragment_lines(size_t side) const {
    return side == 0 ? fragments.rows : fragments.columns;
  }
  // Scalars are double-buffered. Fragments are read ahead into registers instead.
  int32_t buffers() const { return fragments.exists() ? 1 : 2; }

  // Only a slab for fragments follows the factor's own order, and may hold runs.
  SlabShape SlabOf(size_t side, bool lies_across, int32_t run) const;
  int64_t SlabBytes(size_t side, bool lies_across, DType summed_as) const;
  // A subgroup passes its sums through local memory in strips of this shape, and then takes them
  // in runs.
  SlabShape strip(int32_t run = 1) const;
  int32_t strips_size(int32_t run = 1) const {
    return fragments.exists() ? grid[0] * grid[1] * strip(run).size() : 0;
  }

  // Whether the owners' parts are whole fragments, and the work-items share each slab evenly.
  bool DividesEvenly() const;
};

// The fragments that the device's matrix units take, which do not exist if it has none for `dtype`.
ir::FragmentShape FragmentsFor(const DeviceTraits& device, DType dtype);

// A tile for so many work-items, in a grid of subgroups that is as square as the fragments allow.
TileShape FragmentTile(std::array<int32_t, 2> lines, int32_t slab_depth, int32_t group_size,
                       const ir::FragmentShape& fragments, const DeviceTraits& device);

// How many workgroups run side by side without sharing any hardware.
int64_t ParallelUnits(const DeviceTraits& device);

}  // namespace sw
