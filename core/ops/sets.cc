// The ops that find an array's distinct elements, by sorting it and marking where its runs begin.
// Bytes are counted instead, unless their positions are wanted.

#include "core/algorithms/select/bins.h"
#include "core/algorithms/select/compaction.h"
#include "core/algorithms/sort/sort.h"
#include "core/algorithms/tensors.h"
#include "core/device/traits.h"
#include "core/ops/op.h"

namespace sw {
namespace {

struct Row {
  const char* name;
  const char* summary;
  bool gives_indices;
  bool gives_inverse;
  bool gives_counts;
};

constexpr auto kRows = std::to_array<Row>({
    {"unique_values",
     "The distinct elements of x in ascending order, of which each NaN is one. The shape depends "
     "on "
     "the values.",
     false, false, false},
    {"unique_counts", "As unique_values, with how often each occurs.", false, false, true},
    {"unique_inverse", "As unique_values, with the indices among them that give x again.", false,
     true, false},
    {"unique_all",
     "As unique_inverse and unique_counts together, with where each first occurs in the flattened "
     "x.",
     true, true, true},
});

bool IsCounted(const Row& row, DType dtype) {
  return IsInteger(dtype) && Bits(dtype) == 8 && !row.gives_inverse;
}

// The number of bytes that occur, their marks, and the counts of all bytes in ascending order.
Tensors MeasureBytes(Graph& graph, const Tensor& x) {
  const int64_t lowest = MinOf(x.dtype);
  const Tensor ranks = lowest == 0 ? x
                                   : Compute(graph, DType::kUint8, DType::kInt32, {x, lowest},
                                             [](E v) { return v[0] - v[1]; });
  const Tensor counts = CountByBin(graph, {ranks, 256});
  const Marks occur = Mark(graph, counts);
  return {CountOf(graph, occur), occur.flags, occur.running, counts};
}

Tensors BuildBytes(const Row& row, const OpCall& call) {
  Graph& graph = call.graph;
  const DType dtype = call.tensor(0).dtype;
  const Tensor ranks = PositionsOf(graph, {call.measured[0], call.measured[1]}, call.counts[0]);
  Tensors results = {Compute(graph, dtype, DType::kInt32, {ranks, int64_t{MinOf(dtype)}},
                             [](E v) { return v[0] + v[1]; })};
  if (row.gives_counts) results.push_back(Pick(graph, call.measured[2], ranks));
  return results;
}

// The count of the edges between runs, their marks, the sorted elements and perhaps their order.
Tensors Measure(const Row& row, const OpCall& call) {
  Graph& graph = call.graph;
  const Tensor x = Flattened(graph, call.tensor(0));
  if (IsCounted(row, x.dtype)) return MeasureBytes(graph, x);
  const std::optional<Tensor> order =
      row.gives_inverse ? std::optional(ArgSort(graph, x, 0)) : std::nullopt;
  const Tensor sorted = order ? Pick(graph, x, *order) : Sort(graph, x, 0);
  const Marks edges = Mark(graph, RunEdges(graph, sorted));
  Tensors measured = {CountOf(graph, edges), edges.flags, edges.running, sorted};
  if (order) measured.push_back(*order);
  return measured;
}

Tensor Inverse(Graph& graph, const Marks& edges, const Tensor& order, const Dims& shape) {
  const int64_t length = order.shape()[0];
  Tensor inverse = graph.Temporary(order.dtype, Layout::RowMajor(shape));
  const Tensor runs =
      Compute(graph, order.dtype, order.dtype, {RunningCounts(graph, edges, length)},
              [](E x) { return x[0] - x[0].Like(1); });
  graph.Scatter(inverse.WithLayout({{length}, {0}}), order, {runs, order.dtype}, true);
  return inverse;
}

Tensors Build(const Row& row, const OpCall& call) {
  if (IsCounted(row, call.tensor(0).dtype)) return BuildBytes(row, call);
  Graph& graph = call.graph;
  const Marks edges{call.measured[0], call.measured[1]};
  const int64_t runs = call.counts[0] - 1;
  const Tensor bounds = PositionsOf(graph, edges, runs + 1);
  const Tensor starts = Sliced(bounds, 0, 0, runs);
  Tensors results = {Pick(graph, call.measured[2], starts)};
  if (row.gives_indices) results.push_back(Pick(graph, call.measured[3], starts));
  if (row.gives_inverse)
    results.push_back(Inverse(graph, edges, call.measured[3], call.tensor(0).shape()));
  if (row.gives_counts) {
    results.push_back(Compute(graph, bounds.dtype, bounds.dtype,
                              {Sliced(bounds, 0, 1, runs + 1), starts},
                              [](E x) { return x[0] - x[1]; }));
  }
  return results;
}

std::vector<const char*> ResultNames(const Row& row) {
  std::vector<const char*> names = {"values"};
  if (row.gives_indices) names.push_back("indices");
  if (row.gives_inverse) names.push_back("inverse_indices");
  if (row.gives_counts) names.push_back("counts");
  if (names.size() == 1) names.clear();
  return names;
}

}  // namespace

void AddSetOps(std::vector<Op>& ops) {
  for (const Row& row : kRows) {
    ops.push_back({.name = row.name,
                   .summary = row.summary,
                   .parameters = {{"x", SW_PARAMETER_ARRAY}},
                   .build = [&row](const OpCall& call) { return Build(row, call); },
                   .measure = [&row](const OpCall& call) { return Measure(row, call); },
                   .result_names = ResultNames(row)});
  }
}

}  // namespace sw
