// How the passes of a scan are cut into tiles and workgroups on the CPU.

#include <algorithm>

#include "core/algorithms/scan/loops.h"

namespace sw {
namespace {

constexpr int64_t kGroupElements = 8192;

int64_t HostTileLength(const ScanExtents& extents, ir::Op combine, DType dtype) {
  // Tiles would make a product no more accurate, and one's total could overflow by itself.
  if (combine == ir::Op::kMul) return IsInexact(dtype) ? extents.length : kShortScanTile;
  // Only float64 is added in no wider type, so it needs short tiles to stay accurate.
  if (dtype == DType::kFloat64) return (extents.inner == 1 ? 4 : 1) * kShortScanTile;
  // The others need tiles, and so a second pass, only to give many threads work.
  constexpr int64_t kLongestWhole = 1 << 16;
  const int64_t lines = extents.outer * CeilDivide(extents.inner, kHostScanColumns);
  const bool is_small = extents.outer * extents.length * extents.inner <= kLongestWhole;
  if (extents.length <= kLongestWhole && (lines >= 32 || is_small)) return extents.length;
  return extents.inner == 1 ? kGroupElements : kShortScanTile;
}

}  // namespace

ScanTiling HostScanTiling(const ScanExtents& extents, ir::Op combine, DType dtype) {
  return {HostTileLength(extents, combine, dtype), kHostScanColumns};
}

DType HostScanTotalType(DType dtype) { return dtype == DType::kFloat32 ? DType::kFloat64 : dtype; }

Dispatch HostScan(const ScanPass& pass) {
  const auto [outer, length, inner] = pass.extents;
  const int64_t tile_elements =
      std::min(pass.tiling.length, length) * std::min(pass.tiling.columns, inner);
  const HostScanTiles arguments = {
      .extents = pass.extents,
      .tile_length = pass.tiling.length,
      .tiles = pass.tiles(),
      .visited_tiles = pass.visited_tiles(),
      .blocks = CeilDivide(inner, pass.tiling.columns),
      .group_tiles = CeilDivide(kGroupElements, tile_elements),
      .x_offset = pass.x.layout.offset,
      .starts_offset = pass.starts ? pass.starts->layout.offset : 0,
      .starts_stride = pass.starts ? pass.starts->layout.strides[0] : 0,
      .has_starts = pass.starts.has_value(),
      .gives_totals = pass.gives_totals};
  const int64_t tile_count = outer * arguments.visited_tiles * arguments.blocks;
  return HostRoutine(FindScanLoops(pass.combine, pass.x.dtype), arguments,
                     {{pass.x.storage, SW_ACCESS_READ},
                      {pass.result.storage, SW_ACCESS_WRITE},
                      {pass.carries.value_or(pass.x).storage, SW_ACCESS_READ},
                      {pass.starts.value_or(pass.x).storage, SW_ACCESS_READ}},
                     CeilDivide(tile_count, arguments.group_tiles),
                     0.4 * static_cast<double>(outer * length * inner));
}

}  // namespace sw
