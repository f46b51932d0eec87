#include "core/algorithms/scan/scan.h"

#include "core/algorithms/scan/pass.h"
#include "core/algorithms/scan/totals.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

void AddPass(Graph& graph, const ScanPass& pass) {
  std::vector<Tensor> reads = {pass.x};
  if (pass.starts) reads.push_back(*pass.starts);
  if (pass.carries) reads.push_back(*pass.carries);
  const bool is_host = graph.device().is_host();
  graph.Add(Routine{std::move(reads), {pass.result}, [=](std::span<const Storage> storages) {
                      return is_host ? HostScan(pass) : ScanKernel(pass, storages);
                    }});
}

// Whether a segment starts in each of the first tiles.
Tensor StartsOfTiles(Graph& graph, const Tensor& starts, int64_t tiles, int64_t tile_length) {
  const int64_t stride = starts.layout.strides[0];
  const Tensor tiled = starts.WithLayout(
      {{tiles, tile_length}, {tile_length * stride, stride}, starts.layout.offset});
  const Tensor any = graph.Reduce(DType::kBool, {tiled, DType::kBool}, 0b10, {ir::Op::kMax});
  return any.WithLayout(Layout::RowMajor({&tiles, 1}));
}

// Chooses the tiling of a scan's last pass, and adds it after those that find its carries.
void AddPasses(Graph& graph, ScanPass last) {
  const DeviceTraits& device = graph.device();
  const ScanTotals on_gpu(last.combine, last.dtype);
  const DType part_type = device.is_host() ? HostScanTotalType(last.dtype) : on_gpu.part_type();
  const int64_t parts = device.is_host() ? 1 : on_gpu.part_count();
  last.tiling = device.is_host()
                    ? HostScanTiling(last.extents, last.combine, last.dtype)
                    : KernelScanTiling(last.extents, parts * ItemSize(part_type), device);
  if (last.tiles() > 1) {
    const ScanExtents extents = {last.extents.outer, last.tiles() - 1, last.extents.inner};
    const Tensor totals = graph.Temporary(
        part_type, Layout::RowMajor(Dims{extents.outer, extents.length, extents.inner * parts}));
    ScanPass first = last;
    first.gives_totals = true;
    first.result = totals;
    AddPass(graph, first);

    ScanPass middle{.extents = extents,
                    .combine = last.combine,
                    .dtype = last.dtype,
                    .x = totals,
                    .holds_totals = true,
                    .result = totals};
    if (last.starts) {
      middle.starts = StartsOfTiles(graph, *last.starts, extents.length, last.tiling.length);
    }
    AddPasses(graph, std::move(middle));
    last.carries = totals;
  }
  AddPass(graph, last);
}

ScanExtents ExtentsOf(const Layout& dense, int axis) {
  ScanExtents extents{.length = dense.shape[axis]};
  if (extents.length > 1) extents.inner = dense.strides[axis];
  extents.outer = dense.count() / (extents.length * extents.inner);
  return extents;
}

bool HasStrides(const Layout& layout, const Layout& wanted) {
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != wanted.strides[axis]) return false;
  }
  return true;
}

// The CPU sums complex numbers as twice the columns of real ones.
void SplitIntoParts(ScanPass& pass) {
  pass.extents.inner *= 2;
  pass.dtype = PartOf(pass.dtype);
  const Dims shape = {pass.extents.outer, pass.extents.length, pass.extents.inner};
  for (Tensor* tensor : {&pass.x, &pass.result}) {
    const int64_t offset = 2 * tensor->layout.offset;
    *tensor = {tensor->storage, pass.dtype, Layout::RowMajor(shape)};
    tensor->layout.offset = offset;
  }
}

Tensor ScanInto(Graph& graph, const Layout& dense, const Tensor& x, int axis, ir::Op combine,
                DType dtype, std::optional<Tensor> starts) {
  if (dense.count() == 0) return graph.Temporary(dtype, dense);
  ScanPass pass{.extents = ExtentsOf(dense, axis),
                .combine = combine,
                .dtype = dtype,
                .x = x,
                .starts = std::move(starts)};
  const bool is_host = graph.device().is_host();
  if (is_host) {
    pass.dtype = AccumulatorType(dtype);
    pass.x = Converted(graph, Converted(graph, x, dtype), pass.dtype);
  }
  const bool needs_copy = pass.x.storage != x.storage || !HasStrides(x.layout, dense) ||
                          !graph.storages()[x.storage].is_aligned;
  if (needs_copy) pass.x = graph.Copy(pass.x, dense);
  const bool is_in_place = needs_copy && pass.x.dtype == pass.dtype;
  const Tensor result = pass.result = is_in_place ? pass.x : graph.Temporary(pass.dtype, dense);
  if (is_host && IsComplex(dtype) && combine == ir::Op::kAdd) SplitIntoParts(pass);
  AddPasses(graph, std::move(pass));
  return Converted(graph, result, dtype);
}

}  // namespace

Tensor Scan(Graph& graph, const Tensor& x, int axis, ir::Op combine, DType dtype) {
  return ScanInto(graph, DenseLike(x.layout), x, axis, combine, dtype, std::nullopt);
}

Tensor SegmentedSum(Graph& graph, const Tensor& x, const Tensor& starts) {
  // An axis of one element counts as the innermost, and has nothing to start afresh.
  return ScanInto(graph, Layout::RowMajor(x.shape()), x, 0, ir::Op::kAdd, x.dtype,
                  x.shape()[0] > 1 ? std::optional(starts) : std::nullopt);
}

}  // namespace sw
