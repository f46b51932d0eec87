// Sums and counts by key on the CPU, in a table for each chunk of the keys.

#include <algorithm>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/select/selection.h"
#include "core/algorithms/select/table_loops.h"
#include "core/algorithms/tensors.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// Runs a function that fills a table for each chunk of the keys, and adds the tables up. `reads`
// begins with the keys.
Tensor SumOfTables(Graph& graph, HostFunction<KeyTables> function, std::vector<Tensor> reads,
                   DType type, const Dims& shape) {
  constexpr int64_t kMostChunks = 64;
  const int64_t count = reads[0].shape()[0];
  int64_t chunks = count / std::max<int64_t>(16 * shape[0], 1024);
  if (!IsFloat(type)) {
    // Exact sums may be cut by the number of threads, which makes larger tables worth their cost.
    chunks = std::max(
        chunks, std::min(count / std::max<int64_t>(shape[0], 4096), graph.device().compute_units));
  }
  chunks = std::clamp<int64_t>(chunks, 1, kMostChunks);
  const int64_t length = ElementCount(shape);
  const Tensor tables = graph.Temporary(type, Layout::RowMajor(Dims{chunks, length}));
  const auto cost = static_cast<double>(reads.back().layout.count());
  AddHostRoutine(graph, function,
                 KeyTables{count, CeilDivide(count, chunks), length / shape[0], length},
                 std::move(reads), {tables}, chunks, cost);
  return Reshaped(
      graph, chunks == 1 ? tables : graph.Reduce(type, {tables, type}, 1, {ir::Op::kAdd}), shape);
}

}  // namespace

Tensor SumByKey(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& rows) {
  const DType type = IsFloat(rows.dtype) ? DType::kFloat64 : DType::kInt64;
  const DType element = IsFloat(rows.dtype) && rows.dtype != type ? DType::kFloat32 : type;
  Dims shape = rows.shape();
  shape[0] = key_count;
  return SumOfTables(graph, FindTableLoops(element),
                     {AsPlainArray(graph, keys, DType::kInt64), AsPlainArray(graph, rows, element)},
                     type, shape);
}

Tensor CountByKey(Graph& graph, const Tensor& keys, int64_t key_count) {
  return SumOfTables(graph, FindTableLoops(DType::kNone),
                     {AsPlainArray(graph, keys, DType::kInt64)}, DType::kInt64, {key_count});
}

}  // namespace sw
