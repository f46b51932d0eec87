#include "core/algorithms/select/compaction.h"
#include "core/algorithms/select/selection.h"
#include "core/algorithms/sort/sort.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/dispatch_writer.h"

namespace sw {
namespace {

using ir::Value;

Tensor BySorting(Graph& graph, const Tensor& keys) {
  const int64_t count = keys.shape()[0];
  const Tensor order = ArgSort(graph, keys, 0);
  const Tensor ends_run = Sliced(RunEdges(graph, Pick(graph, keys, order)), 0, 1, count + 1);
  Tensor is_last = graph.Temporary(DType::kBool, {{count}, {1}});
  graph.Scatter(is_last.WithLayout({{count}, {0}}), order, {ends_run, DType::kBool}, true);
  return is_last;
}

// Raises each key's entry in a table to its last position, with an atomic maximum.
void RaiseToLast(Graph& graph, const Tensor& keys, const Tensor& table) {
  const int64_t count = keys.shape()[0];
  const int group_size = GroupSizeFor(graph.device());
  const auto make = [=](std::span<const Storage> storages) {
    DispatchWriter writer(storages, group_size, DType::kInt32);
    ir::Builder& b = writer.builder();
    // Late positions go first, so that most of the others need no atomic.
    const Value i = writer.Size(count - 1) - writer.ItemNumber();
    b.If(i >= writer.Index(0), [&] {
      const Value key = writer.Load(keys, i);
      const auto binding = static_cast<uint32_t>(writer.Binding(table.storage));
      b.If(writer.Load(table, key) < i,
           [&] { b.AtomicUpdate({ir::Atomic::Kind::kMax, false, binding}, key, i); });
    });
    return std::move(writer).Finish(CeilDivide(count, group_size), 2 * static_cast<double>(count));
  };
  graph.Add(Routine{{keys, table}, {table}, make});
}

// Only the entries of the keys are written: at first with any one of their positions.
Tensor ByTable(Graph& graph, const Tensor& keys, int64_t key_count) {
  const int64_t count = keys.shape()[0];
  const Tensor table = graph.Temporary(DType::kInt32, {{key_count}, {1}});
  const Tensor entries = table.WithLayout({{count}, {0}});
  const Tensor positions = graph.Iota(count);
  graph.Scatter(entries, keys, {positions, DType::kInt32}, true);
  RaiseToLast(graph, keys, table);
  return Compute(graph, DType::kBool, DType::kInt32, {graph.Gather(entries, keys), positions},
                 [](E x) { return x[0] == x[1]; });
}

}  // namespace

Tensor LastOfEachKey(Graph& graph, const Tensor& keys, int64_t key_count) {
  Tensor table = Filled(graph, {key_count}, DType::kInt32, int64_t{-1});
  RaiseToLast(graph, keys, table);
  return table;
}

Tensor IsLastOfItsKey(Graph& graph, const Tensor& keys, int64_t key_count) {
  constexpr int64_t kMostEntriesPerKey = 16;
  const int64_t count = keys.shape()[0];
  const bool fits_table = key_count / kMostEntriesPerKey <= std::max<int64_t>(count, 4096) &&
                          IndexTypeFor(std::max(count, key_count)) == DType::kInt32;
  return fits_table ? ByTable(graph, keys, key_count) : BySorting(graph, keys);
}

}  // namespace sw
