// The CPU's SIMD micro-kernels for one block of a matrix product.
#pragma once

#include <cstdint>

#include "core/base/dtype.h"

namespace sw::matmul {

// Part of one matrix, as lines (see Factor). Strides count elements.
struct Lines {
  const void* first;
  int64_t count;
  int64_t line_stride;
  int64_t depth_stride;
};

struct Block {
  Lines left;
  Lines right;
  int64_t depth;
  // This much of the depth is summed in registers before it is added to the result. The bits of an
  // element depend on this, but not on the block that it is in.
  int64_t pass_depth;
  bool packs_left;
  void* result;  // its rows have no gaps
  int64_t result_stride;
};

struct BlockLoops {
  void (*multiply)(const Block&);
  // Blocks are best made of whole tiles.
  int64_t tile_rows;
  int64_t tile_columns;
};

// Returns the GEMM loops for this processor's instruction set and a dtype that a Product may have.
// They pack pass_depth elements of every right line at a time, which should fit the L2 cache.
BlockLoops FindBlockLoops(DType dtype);
// Returns the GEMV loops, for float32 or float64. The left factor must be one contiguous line, and
// one of the right factor's two strides must be 1.
BlockLoops FindVectorLoops(DType dtype);

}  // namespace sw::matmul
