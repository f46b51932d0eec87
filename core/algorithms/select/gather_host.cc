#include "core/algorithms/select/gather_host.h"

#include <algorithm>
#include <cstdlib>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/select/row_copy.h"
#include "core/algorithms/select/rows_host.h"
#include "core/algorithms/select/selection.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/host_polling.h"

namespace sw {
namespace {

constexpr int64_t kGroupRows = 2048;

// The source is a stack of matrices, from each of which the indices choose rows.
struct RowGather {
  int64_t rows;        // of the result, over all matrices
  int64_t group_rows;  // likewise
  int64_t count;       // of indices for each matrix
  int64_t index_step;  // from one matrix's indices to the next one's
  int64_t extent;
  // These count bytes.
  int64_t offset;
  int64_t matrix_stride;
  int64_t row_stride;
  int64_t row_bytes;
};

template <typename Copy>
void CopyChosenRows(const RowGather job, void* const* bindings, int64_t group, Copy copy) {
  const int64_t first = group * job.group_rows;
  int64_t left = std::min(job.group_rows, job.rows - first);
  const auto* source = static_cast<const std::byte*>(bindings[0]) + job.offset;
  const auto* all_indices = static_cast<const int64_t*>(bindings[1]);
  std::byte* target = static_cast<std::byte*>(bindings[2]) + (first * job.row_bytes);
  for (int64_t matrix = first / job.count, i = first % job.count; left > 0; ++matrix, i = 0) {
    const std::byte* rows = source + (matrix * job.matrix_stride);
    const int64_t* indices = all_indices + (matrix * job.index_step);
    const int64_t end = std::min(job.count, i + left);
    left -= end - i;
#pragma GCC unroll 4
    for (; i < end; ++i, target += job.row_bytes) {
      copy(target, rows + (PositionWithin(job.extent, indices[i]) * job.row_stride));
    }
  }
}

void GatherGroup(const RowGather& job, void* const* bindings, int64_t group) {
  WithRowCopy(job.row_bytes, [&](auto copy) { CopyChosenRows(job, bindings, group, copy); });
}

struct Runs {
  int64_t runs;
  int64_t count;
};

void NumberRuns(const Runs& job, void* const* bindings, int64_t group) {
  const auto* ends = static_cast<const int64_t*>(bindings[0]);
  auto* numbers = static_cast<int64_t*>(bindings[1]);
  int64_t next = group * kGroupRows;
  const int64_t stop = std::min(next + kGroupRows, job.count);
  RoutinePoller poller;  // since runs may be empty
  for (int64_t run = std::upper_bound(ends, ends + job.runs, next) - ends; next < stop; ++run) {
    // Writing a few too many spares short runs a branch that cannot be predicted.
    constexpr int64_t kAtOnce = 8;
    const int64_t end = std::min(ends[run], stop);
    if (end - next <= kAtOnce && next + kAtOnce <= stop) {
      std::fill_n(numbers + next, kAtOnce, run);
    } else {
      std::fill(numbers + next, numbers + end, run);
    }
    next = end;
    poller.Add(1);
  }
}

}  // namespace

std::optional<Tensor> TryGatherOnHost(Graph& graph, const Tensor& x, size_t axis,
                                      const Tensor& indices, bool for_each_line, const Dims& shape,
                                      bool is_fused) {
  if (!HasHostScatters(graph.device()) || x.layout.count() == 0 || ElementCount(shape) == 0) {
    return std::nullopt;
  }
  const DimSpan extents = x.shape();
  const int64_t matrices = ElementCount(extents.first(axis));
  const int64_t length = ElementCount(extents.subspan(axis + 1));
  const int64_t size = ItemSize(x.dtype);
  constexpr int64_t kShortestFusedRow = 64;
  constexpr int64_t kFewestForOwnDispatch = 512;
  const bool fuses_well =
      length == 1 || length >= kShortestFusedRow || ElementCount(shape) < kFewestForOwnDispatch;
  if (length > kMostRowBytes / size || (is_fused && fuses_well)) return std::nullopt;
  // A kernel rearranges the columns of very short rows by shuffles.
  constexpr int64_t kFewColumns = 4;
  if (length == 1 && !for_each_line &&
      std::max(extents[axis], indices.layout.count()) <= kFewColumns) {
    return std::nullopt;
  }
  const std::optional<Layout> stack = TryReshape(x.layout, Dims{matrices, extents[axis], length});
  if (!stack || (length > 1 && stack->strides[2] != 1)) return std::nullopt;
  // A kernel follows the order in memory of transposed arrays, and so does its result.
  if ((matrices > 1 && std::abs(stack->strides[0]) < std::abs(stack->strides[1])) ||
      !std::ranges::is_sorted(MemoryOrder(indices.layout))) {
    return std::nullopt;
  }

  const int64_t count = indices.layout.count() / (for_each_line ? matrices : 1);
  const RowGather job = {.rows = matrices * count,
                         .group_rows = std::min(kGroupRows, kMostRowBytes / (length * size)),
                         .count = count,
                         .index_step = for_each_line ? count : 0,
                         .extent = extents[axis],
                         .offset = stack->offset * size,
                         .matrix_stride = matrices > 1 ? stack->strides[0] * size : 0,
                         .row_stride = extents[axis] > 1 ? stack->strides[1] * size : 0,
                         .row_bytes = length * size};
  const Tensor result = graph.Temporary(x.dtype, Layout::RowMajor(shape));
  AddHostRoutine(graph, GatherGroup, job, {x, AsPlainArray(graph, indices, DType::kInt64)},
                 {result}, CeilDivide(job.rows, job.group_rows),
                 static_cast<double>(job.rows) * (1 + (static_cast<double>(job.row_bytes) / 16)));
  return WithPlainBools(graph, result);
}

Tensor RunOfEachOnHost(Graph& graph, const Tensor& ends, int64_t count) {
  Tensor numbers = graph.Temporary(DType::kInt64, {{count}, {1}});
  AddHostRoutine(graph, NumberRuns, Runs{ends.shape()[0], count},
                 {AsPlainArray(graph, ends, DType::kInt64)}, {numbers},
                 CeilDivide(count, kGroupRows), static_cast<double>(count));
  return numbers;
}

}  // namespace sw
