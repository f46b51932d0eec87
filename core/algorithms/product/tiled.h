// The batched GEMM at the core of a matrix product, which the CPU and GPUs each implement: real,
// aligned matrices of one dtype, multiplied tile by tile. "Depth" is the K dimension, along which
// products are summed.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <span>

#include "core/compiler/codegen/dispatch.h"
#include "core/compiler/graph/graph.h"

namespace sw::matmul {

inline constexpr size_t kBatchAxes = 3;
using BatchDims = std::array<int64_t, kBatchAxes>;

// A stack of matrices. Its lines are the rows of a left factor or the columns of a right one, and
// the depth runs along each line.
struct Factor {
  int storage;
  int64_t offset;
  int64_t lines;
  int64_t line_stride;
  int64_t depth_stride;
  BatchDims batch_strides;

  // Whether neighbours in memory belong to different lines.
  bool lies_across() const { return std::abs(line_stride) < std::abs(depth_stride); }
};

// No extent is 0. The depth is cut into chunks (split-K), each with a partial product of its own,
// so the result is row-major with shape (chunks, batch..., left.lines, right.lines).
struct Product {
  DType dtype;  // float32, float64, uint32 or uint64
  Factor left;
  Factor right;
  BatchDims batch;
  int64_t depth;
  int64_t chunk_depth;
  int result_storage;

  int64_t batch_count() const { return ElementCount(batch); }
  int64_t chunk_count() const { return CeilDivide(depth, chunk_depth); }
  // As in Dispatch.
  double cost() const {
    constexpr double kCostOfByte = 0.005;
    const auto padded = [](const Factor& factor) { return static_cast<double>(factor.lines + 6); };
    return kCostOfByte * ItemSize(dtype) * static_cast<double>(batch_count()) * padded(left) *
           padded(right) * static_cast<double>(depth + 8);
  }
};

// Each kind of device has a function that chooses chunk_depth from the rest of a product, and one
// that makes its dispatch. Only the CPU takes a left factor of one line (GEMV), which must then
// meet the conditions of FindVectorLoops.
int64_t HostChunkDepth(const Product& product);
Dispatch MultiplyOnHost(const Product& product, const DeviceTraits& device);

// Short chunks bound rounding errors, and keep loops within what old software rasterisers allow.
// A large result gets longer ones, so that its partial sums take less memory than its factors.
inline int64_t LongestGpuChunk(int64_t rows, int64_t columns) {
  return 4 * std::clamp<int64_t>(std::min(rows, columns), 256, 8192);
}

// GpuChunkDepth and MultiplyOnGpu need this to be true.
bool GpuHasRoomForTiles(const DeviceTraits& device);
int64_t GpuChunkDepth(const Product& product, const DeviceTraits& device);
Dispatch MultiplyOnGpu(const Product& product, const DeviceTraits& device,
                       std::span<const Storage> storages);

// Multiplies float16 or bfloat16 matrices on a GPU's matrix units. The factors are stacks of one
// dtype and batch shape, with at most kBatchAxes batch axes, whose rows are the lines (see Factor).
// The result is row-major. Returns nothing if the device has no such units, or if the shapes would
// waste them.
std::optional<Tensor> MultiplyOnMatrixUnits(Graph& graph, const Tensor& left, const Tensor& right);

}  // namespace sw::matmul
