// Sums and counts by key on the CPU, in a table for each chunk of the keys.

#include <algorithm>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/select/selection.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// Each chunk of the rows has a table of its own.
struct Tables {
  int64_t rows;
  int64_t rows_per_chunk;
  int64_t row_length;
  int64_t table_length;
};

template <typename Sum>
Sum* ClearedTable(const Tables& tables, void* binding, int64_t chunk) {
  Sum* table = static_cast<Sum*>(binding) + (chunk * tables.table_length);
  InStretches(0, tables.table_length,
              [=](int64_t begin, int64_t end) { std::fill(table + begin, table + end, 0); });
  return table;
}

void CountKeysOfChunk(const Tables& tables, void* const* bindings, int64_t chunk) {
  const auto* keys = static_cast<const int64_t*>(bindings[0]);
  auto* table = ClearedTable<int64_t>(tables, bindings[1], chunk);
  InStretches(chunk * tables.rows_per_chunk,
              std::min(tables.rows, (chunk + 1) * tables.rows_per_chunk),
              [=](int64_t begin, int64_t end) {
                for (int64_t i = begin; i < end; ++i) ++table[keys[i]];
              });
}

template <typename Element, typename Sum>
void SumChunk(const Tables& tables, void* const* bindings, int64_t chunk) {
  const auto* keys = static_cast<const int64_t*>(bindings[0]);
  const auto* rows = static_cast<const Element*>(bindings[1]);
  Sum* table = ClearedTable<Sum>(tables, bindings[2], chunk);
  const int64_t length = tables.row_length;
  const int64_t end = std::min(tables.rows, (chunk + 1) * tables.rows_per_chunk);
  if (length == 1) {
    return InStretches(chunk * tables.rows_per_chunk, end, [=](int64_t first, int64_t stop) {
      for (int64_t i = first; i < stop; ++i) table[keys[i]] += rows[i];
    });
  }
  RoutinePoller poller;
  for (int64_t i = chunk * tables.rows_per_chunk; i < end; ++i) {
    poller.Add(length);
    for (int64_t j = 0; j < length; ++j) table[(keys[i] * length) + j] += rows[(i * length) + j];
  }
}

// Runs a function that fills a table for each chunk of the keys, and adds the tables up. `reads`
// begins with the keys.
Tensor SumOfTables(Graph& graph, HostFunction<Tables> function, std::vector<Tensor> reads,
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
                 Tables{count, CeilDivide(count, chunks), length / shape[0], length},
                 std::move(reads), {tables}, chunks, cost);
  return Reshaped(
      graph, chunks == 1 ? tables : graph.Reduce(type, {tables, type}, 1, {ir::Op::kAdd}), shape);
}

}  // namespace

Tensor SumByKey(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& rows) {
  const DType type = IsFloat(rows.dtype) ? DType::kFloat64 : DType::kInt64;
  const DType element = IsFloat(rows.dtype) && rows.dtype != type ? DType::kFloat32 : type;
  const auto on_floats = element == type ? SumChunk<double, double> : SumChunk<float, double>;
  Dims shape = rows.shape();
  shape[0] = key_count;
  return SumOfTables(graph, IsFloat(type) ? on_floats : SumChunk<uint64_t, uint64_t>,
                     {AsPlainArray(graph, keys, DType::kInt64), AsPlainArray(graph, rows, element)},
                     type, shape);
}

Tensor CountByKey(Graph& graph, const Tensor& keys, int64_t key_count) {
  return SumOfTables(graph, CountKeysOfChunk, {AsPlainArray(graph, keys, DType::kInt64)},
                     DType::kInt64, {key_count});
}

}  // namespace sw
