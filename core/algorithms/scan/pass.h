// One pass of a scan, which the CPU and the GPUs each run in their own way.
//
// It uses reduce-then-scan. The scanned axis is cut into tiles. If there are several, a first pass
// finds their totals, those are scanned recursively, and a last pass scans each tile from its
// carry, the total of all tiles before it.
#pragma once

#include <optional>
#include <span>

#include "core/compiler/codegen/dispatch.h"

namespace sw {

// A row-major array of rank 3 that is scanned along its middle axis.
struct ScanExtents {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

struct ScanTiling {
  int64_t length;   // of a tile along the scanned axis
  int64_t columns;  // and along the inner one
  // For GPUs: the work-items in a workgroup, and the elements for each. Both are powers of two, and
  // their product is the size of a tile.
  int group_size = 1;
  int item_length = 1;
};

struct ScanPass {
  ScanExtents extents;
  ScanTiling tiling;
  ir::Op combine;
  DType dtype;  // to which the elements are converted first
  Tensor x;
  bool holds_totals = false;     // whether x and the result hold an earlier pass's totals
  std::optional<Tensor> starts;  // as for SegmentedSum; then `outer` is 1
  // Both of these have an element for each tile but the last along the axis.
  std::optional<Tensor> carries;  // the scanned totals
  bool gives_totals = false;
  Tensor result;  // may be x itself

  int64_t tiles() const { return CeilDivide(extents.length, tiling.length); }
  int64_t visited_tiles() const { return tiles() - (gives_totals ? 1 : 0); }
};

// On the CPU, x is aligned and needs no conversion. Its dtype is its own AccumulatorType, and is
// complex only in a product.
ScanTiling HostScanTiling(const ScanExtents& extents, ir::Op combine, DType dtype);
DType HostScanTotalType(DType dtype);
Dispatch HostScan(const ScanPass& pass);

// On a GPU, totals are represented as in totals.h.
ScanTiling KernelScanTiling(const ScanExtents& extents, int64_t total_bytes,
                            const DeviceTraits& device);
Dispatch ScanKernel(const ScanPass& pass, std::span<const Storage> storages);

}  // namespace sw
