#include <algorithm>
#include <bit>
#include <cstring>

#include "core/algorithms/select/selection.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/codegen/host_routine.h"

namespace sw {
namespace {

// A new array that a routine can take as a plain pointer.
Tensor Plain(Graph& graph, const Tensor& x, DType dtype) {
  return graph.Copy(Compute(graph, dtype, dtype, {x}, nullptr), Layout::RowMajor(x.shape()));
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

template <typename Element, typename Sum>
void SumChunk(const Tables& tables, void* const* bindings, int64_t chunk) {
  const auto* keys = static_cast<const int64_t*>(bindings[0]);
  const auto* rows = static_cast<const Element*>(bindings[1]);
  Sum* table = static_cast<Sum*>(bindings[2]) + (chunk * tables.table_length);
  InStretches(0, tables.table_length,
              [=](int64_t begin, int64_t end) { std::fill(table + begin, table + end, 0); });
  const int64_t length = tables.row_length;
  const int64_t end = std::min(tables.rows, (chunk + 1) * tables.rows_per_chunk);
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
  constexpr int64_t kMostChunks = 64;
  const int64_t count = keys.shape()[0];
  const int64_t length = rows.layout.count() / count;
  const int64_t chunks =
      std::clamp<int64_t>(count / std::max<int64_t>(16 * key_count, 1024), 1, kMostChunks);
  const DType type = IsFloat(rows.dtype) ? DType::kFloat64 : DType::kInt64;
  const DType element = IsFloat(rows.dtype) && rows.dtype != type ? DType::kFloat32 : type;
  const Tensor tables = graph.Temporary(type, Layout::RowMajor(Dims{chunks, key_count * length}));
  const auto on_floats = element == type ? SumChunk<double, double> : SumChunk<float, double>;
  AddRoutine(graph, IsFloat(type) ? on_floats : SumChunk<uint64_t, uint64_t>,
             Tables{count, CeilDivide(count, chunks), length, key_count * length},
             {Plain(graph, keys, DType::kInt64), Plain(graph, rows, element)}, tables, chunks);
  Dims shape = rows.shape();
  shape[0] = key_count;
  return Reshaped(
      graph, chunks == 1 ? tables : graph.Reduce(type, {tables, type}, 1, {ir::Op::kAdd}), shape);
}

}  // namespace sw
