// What the CPU and GPUs each implement of attention.h.
#pragma once

#include <limits>

#include "core/algorithms/attention/attention.h"
#include "core/compiler/codegen/dispatch.h"

namespace sw::attention {

// A score this far below its row's maximum weighs nothing. Closer ones have a normal exponential.
constexpr double LowestExponent(DType dtype) { return dtype == DType::kFloat64 ? -700 : -80; }

// The score of a key that is not seen.
inline ir::Value Hidden(ir::Value like) {
  return like.Like(-std::numeric_limits<double>::infinity());
}

struct Blocks {
  Attention given;
  int64_t block_rows;
  int64_t chunk_keys;
  Tensor
      result;  // (chunks, batch, batch, heads, positions, group, features), with no gaps in a row
  // With several chunks, the maximum score and the sum of the weights for each of the result's
  // rows, in row-major order.
  std::optional<std::array<Tensor, 2>> statistics;

  int64_t chunks() const { return CeilDivide(given.keys(), chunk_keys); }
  int64_t row_blocks() const { return CeilDivide(given.rows(), block_rows); }
  int64_t count() const { return chunks() * given.matrices() * row_blocks(); }
  // As in Dispatch.
  double cost() const;
};

int64_t HostBlockRows(const Attention& attention);
Dispatch AttendOnHost(const Blocks& blocks, const DeviceTraits& device,
                      std::span<const Storage> storages);

// Nothing if no block fits the device.
std::optional<int64_t> GpuBlockRows(const Attention& attention, const DeviceTraits& device);
Dispatch AttendOnGpu(const Blocks& blocks, const DeviceTraits& device,
                     std::span<const Storage> storages);

}  // namespace sw::attention
