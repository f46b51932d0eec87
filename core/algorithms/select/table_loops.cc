#include "core/algorithms/select/table_loops.h"

#include <algorithm>

#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/select/table_loops.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::HWY_NAMESPACE {
namespace {

template <typename Sum>
Sum* ClearedTable(const KeyTables& tables, void* binding, int64_t chunk) {
  Sum* table = static_cast<Sum*>(binding) + (chunk * tables.table_length);
  InStretches(0, tables.table_length,
              [=](int64_t begin, int64_t end) { std::fill(table + begin, table + end, 0); });
  return table;
}

void CountKeysOfChunk(const KeyTables& tables, void* const* bindings, int64_t chunk) {
  const auto* keys = static_cast<const int64_t*>(bindings[0]);
  auto* table = ClearedTable<int64_t>(tables, bindings[1], chunk);
  InStretches(chunk * tables.rows_per_chunk,
              std::min(tables.rows, (chunk + 1) * tables.rows_per_chunk),
              [=](int64_t begin, int64_t end) {
                for (int64_t i = begin; i < end; ++i) ++table[keys[i]];
              });
}

template <typename Element, typename Sum>
void SumChunk(const KeyTables& tables, void* const* bindings, int64_t chunk) {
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
    Sum* HWY_RESTRICT sums = table + (keys[i] * length);
    const Element* HWY_RESTRICT row = rows + (i * length);
    for (int64_t j = 0; j < length; ++j) sums[j] += row[j];
  }
}

HostFunction<KeyTables> TableLoopsFor(DType rows) {
  switch (rows) {
    case DType::kNone: return CountKeysOfChunk;
    case DType::kFloat32: return SumChunk<float, double>;
    case DType::kFloat64: return SumChunk<double, double>;
    default: return SumChunk<uint64_t, uint64_t>;
  }
}

}  // namespace
}  // namespace sw::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw {

HWY_EXPORT(TableLoopsFor);

HostFunction<KeyTables> FindTableLoops(DType rows) {
  return HWY_DYNAMIC_DISPATCH(TableLoopsFor)(rows);
}

}  // namespace sw
#endif
