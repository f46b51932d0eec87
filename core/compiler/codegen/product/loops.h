// The CPU's SIMD micro-kernels for one block of a matrix product. "Lines" are the rows of a left
// factor or the columns of a right one, and the depth runs along each line.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "core/base/dtype.h"

namespace sw::matmul {

struct Span {
  int64_t first;
  int64_t count;
};

// Part of one matrix. Strides count elements.
struct Lines {
  void* first;
  int64_t count;
  int64_t line_stride;
  int64_t depth_stride;
};

// The left factor is taken in strips of whole tiles, vectors and cache lines.
inline constexpr int64_t kStripRows = 48;

// All spans count from the block's start.
struct Block {
  int64_t rows;
  int64_t depth;
  // This much of the depth is summed in registers before it is added to the result. The bits of an
  // element depend on this, but not on the block that it is in.
  int64_t pass_depth;
  // These give a strip of the left factor, and all lines of the right one, for the steps of a pass.
  absl::FunctionRef<Lines(Span rows, Span steps)> left;
  absl::FunctionRef<Lines(Span steps)> right;
  // Gives the sums of a strip, whose rows have no gaps, and is told when they are complete.
  absl::FunctionRef<Lines(Span rows)> sums;
  absl::FunctionRef<void(Span rows)> finish;
  bool adds = false;  // to what the sums hold
};

struct BlockLoops {
  void (*multiply)(const Block&);
  // Blocks are best made of whole tiles.
  int64_t tile_rows;
  int64_t tile_columns;
};

// Returns the GEMM loops for this processor's instruction set, and float32, float64, uint32 or
// uint64. They pack a pass of every right line at a time, which should fit the L2 cache.
BlockLoops FindBlockLoops(DType dtype);
// Returns the GEMV loops, for float32 or float64. The left factor must be one line without gaps,
// and one of the right factor's two strides must be 1. They ask for the whole depth at once.
BlockLoops FindVectorLoops(DType dtype);

}  // namespace sw::matmul
