// A GEMM of float16 or bfloat16 matrices with Vulkan's cooperative matrices, accumulated in
// float32. The IR has neither matrices nor vectors, so this kernel's SPIR-V is written directly.
//
// A workgroup computes one tile of the result. It walks the depth (the K dimension) in slabs, each
// of which it stages in local memory.
//
// The bindings are the left factor, the right one and the result. They consist of whole tiles and
// slabs, so that the kernel needs no bounds checks. A factor that does not begin at a multiple of
// 16 bytes takes a slower path, and the result must begin at one.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/base/dtype.h"

namespace sw::spirv {

// The number of elements in each vector that is loaded from a factor.
inline constexpr uint32_t kMatrixVectorLength = 8;

// The compile-time parameters of the kernel. All numbers are powers of two.
struct MatrixProduct {
  // Lines are the rows of the left factor, or the columns of the right one.
  struct Side {
    uint32_t lines;         // of a workgroup's tile
    uint32_t subgroups;     // among which those lines are divided
    uint32_t matrix_lines;  // of the device's matrices
    bool lies_across;       // whether neighbours in memory belong to different lines
  };

  DType dtype;
  std::array<Side, 2> sides;
  uint32_t matrix_depth;
  uint32_t slab_depth;  // the depth that is staged in local memory at a time
  uint32_t subgroup_size;
  bool rounds;  // whether the sums are rounded to the dtype, or stored as float32

  uint32_t group_size() const { return sides[0].subgroups * sides[1].subgroups * subgroup_size; }
  uint32_t local_bytes() const;
  // Whether each subgroup's part of the tile is a whole number of the device's matrices, and a
  // slab's vectors divide evenly among the work-items.
  bool DividesEvenly() const;
};

// The result is row-major with shape (chunks, batch..., rows, columns), and has a workgroup for
// each tile.
struct MatrixProductConstants {
  // Offsets and strides count vectors.
  struct Side {
    uint32_t tiles;
    uint32_t offset;
    uint32_t stride;  // between lines, or between steps of the depth if it lies across
    std::array<uint32_t, 3> batch_strides;
  };

  uint32_t first_group;
  uint32_t slabs;
  uint32_t chunk_slabs;  // split-K: each chunk of the depth has a partial product of its own
  std::array<uint32_t, 3> batch;
  std::array<Side, 2> sides;
};

// In the format SW_FORMAT_SPIRV_VULKAN, for a device with 16- and 64-bit integers.
std::string WriteMatrixProduct(const MatrixProduct& product);

}  // namespace sw::spirv
