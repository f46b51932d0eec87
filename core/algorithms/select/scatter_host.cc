#include <algorithm>
#include <bit>
#include <cstring>

#include "core/algorithms/select/selection.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/codegen/host_routine.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// A new array that a routine can take as a plain pointer.
Tensor Plain(Graph& graph, const Tensor& x, DType dtype) {
  return graph.Copy(Compute(graph, dtype, dtype, {x}, nullptr), Layout::RowMajor(x.shape()));
}

// The same for a routine that cannot write to x, which may then be taken as it is.
Tensor PlainToRead(Graph& graph, const Tensor& x, DType dtype) {
  const bool is_plain = x.dtype == dtype && x.layout.offset == 0 && IsRowMajor(x.layout) &&
                        graph.storages()[x.storage].is_aligned;
  return is_plain ? x : Plain(graph, x, dtype);
}

struct Writes {
  int64_t count;
  int64_t first;  // element of the target
};

template <int64_t kSize>
void WriteAll(const Writes& writes, void* const* bindings, int64_t /*group*/) {
  if (*static_cast<const uint8_t*>(bindings[0]) == 0) return;
  const auto* offsets = static_cast<const int64_t*>(bindings[1]);
  const auto* values = static_cast<const std::byte*>(bindings[2]);
  std::byte* target = static_cast<std::byte*>(bindings[3]) + (writes.first * kSize);
  InStretches(0, writes.count, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::memcpy(target + (offsets[i] * kSize), values + (i * kSize), kSize);
    }
  });
}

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

// The routine reads its first arrays and writes the last.
template <typename Arguments>
void AddRoutine(Graph& graph, HostFunction<Arguments> function, const Arguments& arguments,
                std::vector<Tensor> reads, const Tensor& target, int64_t groups) {
  std::vector<Dispatch::Binding> bindings;
  bindings.reserve(reads.size() + 1);
  for (const Tensor& tensor : reads) bindings.push_back({tensor.storage, SW_ACCESS_READ});
  bindings.push_back({target.storage, SW_ACCESS_WRITE});
  const auto cost = static_cast<double>(reads.back().layout.count());
  graph.Add(Routine{std::move(reads), {target}, [=](std::span<const Storage> /*storages*/) {
                      return HostRoutine(function, arguments, bindings, groups, cost);
                    }});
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
  AddRoutine(graph, function, Tables{count, CeilDivide(count, chunks), length / shape[0], length},
             std::move(reads), tables, chunks);
  return Reshaped(
      graph, chunks == 1 ? tables : graph.Reduce(type, {tables, type}, 1, {ir::Op::kAdd}), shape);
}

}  // namespace

void ScatterInTurn(Graph& graph, const Tensor& x, const Tensor& offsets, const Tensor& values,
                   const Tensor& condition) {
  constexpr std::array kBySize = {WriteAll<1>, WriteAll<2>, WriteAll<4>, WriteAll<8>, WriteAll<16>};
  AddRoutine(graph, kBySize[std::countr_zero(static_cast<unsigned>(ItemSize(x.dtype)))],
             Writes{offsets.layout.count(), x.layout.offset},
             {Plain(graph, condition, DType::kBool), Plain(graph, offsets, DType::kInt64),
              Plain(graph, values, x.dtype)},
             x, 1);
}

Tensor SumByKey(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& rows) {
  const DType type = IsFloat(rows.dtype) ? DType::kFloat64 : DType::kInt64;
  const DType element = IsFloat(rows.dtype) && rows.dtype != type ? DType::kFloat32 : type;
  const auto on_floats = element == type ? SumChunk<double, double> : SumChunk<float, double>;
  Dims shape = rows.shape();
  shape[0] = key_count;
  return SumOfTables(graph, IsFloat(type) ? on_floats : SumChunk<uint64_t, uint64_t>,
                     {PlainToRead(graph, keys, DType::kInt64), PlainToRead(graph, rows, element)},
                     type, shape);
}

Tensor CountByKey(Graph& graph, const Tensor& keys, int64_t key_count) {
  return SumOfTables(graph, CountKeysOfChunk, {PlainToRead(graph, keys, DType::kInt64)},
                     DType::kInt64, {key_count});
}

}  // namespace sw
