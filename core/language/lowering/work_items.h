// Maps a user kernel's grid, of up to three axes, onto the IR's one-dimensional workgroups.
#pragma once

#include "core/language/launch.h"
#include "core/language/lowering/number.h"

namespace sw::language {

struct Tiling {
  int64_t group_size() const { return ElementCount(workgroup); }
  int64_t group_count() const { return ElementCount(groups); }
  bool operator==(const Tiling&) const = default;

  Dims items;
  Dims workgroup;
  Dims groups;
  Dims order;                         // the axes, fastest-varying first
  bool multiplies_to_divide = false;  // see Quotient
};

// Chooses the workgroup's shape and the order of the axes. `votes` (see Context) favours the axis
// along which accesses are consecutive. The grid must not be empty.
Tiling ChooseTiling(const Grid& grid, const DeviceTraits& device, const Facts& facts,
                    const std::array<int, 3>& votes);

// A work-item's view of one axis of the grid.
struct GridAxis {
  Number global_id;
  Number local_id;
  Number group_id;
  Number global_size;
  Number local_size;
  Number num_groups;
};

struct WorkItem {
  WorkItem(Context& context, const Tiling& tiling);

  // Row-major in the grid, as an int64.
  ir::Value Position() const;

  std::vector<GridAxis> axes;
  ir::Value is_in_grid;  // missing if all are; the intervals of the ids hold only where it does
};

}  // namespace sw::language
