// The inner loops of a scan on the CPU, where one thread walks along each tile.
#pragma once

#include "core/algorithms/scan/pass.h"
#include "core/compiler/codegen/host_routine.h"

namespace sw {

inline constexpr int64_t kHostScanColumns = 256;  // of a tile
// A line's first elements, up to this many, are combined one by one, as NumPy does.
inline constexpr int64_t kShortScanTile = 256;

// The bindings are x, the result, the carries and the starts.
struct HostScanTiles {
  ScanExtents extents;
  int64_t tile_length;
  int64_t tiles;  // along the scanned axis
  int64_t visited_tiles;
  int64_t blocks;  // of columns
  int64_t group_tiles;
  int64_t x_offset;
  int64_t starts_offset;
  int64_t starts_stride;
  bool has_starts;
  bool gives_totals;
};

// For the best instruction set of the CPU. All give the same bits.
HostFunction<HostScanTiles> FindScanLoops(ir::Op combine, DType dtype);

}  // namespace sw
