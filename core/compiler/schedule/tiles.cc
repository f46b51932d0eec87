#include "core/compiler/schedule/tiles.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/device/traits.h"

namespace sw {

SlabShape TileShape::SlabOf(size_t side, bool lies_across, int32_t run) const {
  if (!fragments.exists()) return {lines[side], slab_depth, true, 4};
  return {lines[side], slab_depth, lies_across, kHalfRun, run};
}

int64_t TileShape::SlabBytes(size_t side, bool lies_across, DType summed_as) const {
  const DType element = fragments.exists() ? fragments.dtype : summed_as;
  return int64_t{buffers()} * SlabOf(side, lies_across, 1).size() * ItemSize(element);
}

SlabShape TileShape::strip(int32_t run) const {
  return {fragments.rows, std::min(2 * fragments.columns, own_lines(1)), false, kSumRun,
          std::min(run, kSumRun)};
}

bool TileShape::DividesEvenly() const {
  const int32_t run = fragments.exists() ? kHalfRun : 1;
  for (const size_t side : {0, 1}) {
    const int32_t unit = fragments.exists() ? fragment_lines(side) : 1;
    if (own_lines(side) < unit || lines[side] * slab_depth < group_size() * run) return false;
  }
  if (!fragments.exists()) return true;
  return slab_depth >= fragments.depth && slab_depth <= group_size() &&
         strip().lines * strip().depth >= owner_size * kHalfRun;
}

ir::FragmentShape FragmentsFor(const DeviceTraits& device, DType dtype) {
  // In order of preference.
  constexpr std::array<std::array<int32_t, 3>, 4> kShapes = {
      {{16, 16, 16}, {8, 16, 16}, {8, 8, 16}, {8, 8, 8}}};
  const bool has_fragments =
      device.format == SW_FORMAT_SPIRV_VULKAN || device.format == SW_FORMAT_PTX;
  if (!has_fragments || device.subgroup_size <= 1 || !device.subgroup_shuffle || !IsFloat(dtype) ||
      Bits(dtype) != 16) {
    return {};
  }
  const std::string offered = absl::StrCat(" ", device.matrix_tiles, " ");
  for (const auto [m, n, k] : kShapes) {
    const std::string tile = absl::StrCat(" ", Name(dtype), ":float32:", m, "x", n, "x", k, " ");
    if (absl::StrContains(offered, tile)) return {dtype, m, n, k};
  }
  return {};
}

TileShape FragmentTile(std::array<int32_t, 2> lines, int32_t slab_depth, int32_t group_size,
                       const ir::FragmentShape& fragments, const DeviceTraits& device) {
  TileShape tile{lines, {1, 1}, slab_depth, static_cast<int32_t>(device.subgroup_size), fragments};
  while (tile.group_size() < group_size) {
    const bool cuts_rows =
        tile.own_lines(0) >= tile.own_lines(1) && tile.own_lines(0) > fragments.rows;
    tile.grid[cuts_rows ? 0 : 1] *= 2;
  }
  return tile;
}

// A software device counts as a large GPU, so that its sums do not depend on the number of cores.
int64_t ParallelUnits(const DeviceTraits& device) {
  constexpr int64_t kOfLargeGpu = 128;
  return device.type == "gpu" && device.compute_units > 1 ? device.compute_units : kOfLargeGpu;
}

}  // namespace sw
