#include "core/algorithms/select/compaction.h"

#include "core/algorithms/select/compaction_gpu.h"
#include "core/algorithms/select/compaction_host.h"
#include "core/algorithms/select/selection.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

std::optional<Tensor> MaskedRowsOf(const Tensor& x, const LeadingMask& mask) {
  if (mask.count == 0 || x.layout.count() == 0) return std::nullopt;
  const std::optional<Tensor> rows = TryAsRows(x, mask.rank);
  // A thread takes at least 64 rows, so longer ones would leave too few threads with work.
  constexpr int64_t kMostBytes = 4096;
  return rows && rows->shape()[1] <= kMostBytes / ItemSize(x.dtype) ? rows : std::nullopt;
}

Dims SelectedShape(const Tensor& x, const LeadingMask& mask) {
  Dims shape(x.shape().begin() + mask.rank, x.shape().end());
  shape.insert(shape.begin(), mask.count);
  return shape;
}

}  // namespace

Marks Mark(Graph& graph, const Tensor& x) {
  // The marks are a copy, so that they agree with their count whatever happens to x meanwhile.
  if (x.layout.count() == 0) {
    return {graph.Temporary(DType::kUint32, {{0}, {1}}),
            graph.Temporary(DType::kInt32, {{0}, {1}})};
  }
  const Tensor flags = Flattened(
      graph,
      x.dtype == DType::kBool ? x : Compute(graph, DType::kBool, DType::kBool, {x}, nullptr));
  return (HasHostScatters(graph.device()) ? MarkOnHost : MarkInKernels)(graph, flags);
}

Tensor CountOf(Graph& graph, const Marks& marks) {
  const DType dtype = graph.device().DefaultInteger();
  const int64_t length = marks.running.layout.count();
  if (length == 0) return Filled(graph, {1}, dtype, false);
  return Converted(graph, Sliced(marks.running, 0, length - 1, length), dtype);
}

Tensor RunningCounts(Graph& graph, const Marks& marks, int64_t length) {
  const auto count = HasHostScatters(graph.device()) ? RunningCountsOnHost : RunningCountsInKernels;
  return Sliced(count(graph, marks), 0, 0, length);
}

std::optional<Tensor> TryCompress(Graph& graph, const Tensor& x, const LeadingMask& mask) {
  const std::optional<Tensor> rows = MaskedRowsOf(x, mask);
  const bool on_host = HasHostScatters(graph.device());
  // A kernel reads every row, so it takes few of them faster by their positions.
  constexpr int64_t kSparsest = 8;
  if (!rows || (!on_host && mask.count < rows->shape()[0] / kSparsest)) return std::nullopt;
  const Tensor result = graph.Temporary(x.dtype, Layout::RowMajor(SelectedShape(x, mask)));
  (on_host ? CompressOnHost : CompressInKernels)(graph, mask.marks, *rows, result);
  return on_host ? WithPlainBools(graph, result) : result;
}

bool TryExpand(Graph& graph, const Tensor& x, const LeadingMask& mask, const Tensor& values) {
  const std::optional<Tensor> rows = MaskedRowsOf(x, mask);
  if (!rows || !HasHostScatters(graph.device())) return false;
  CheckWritable(x);
  const Tensor all = values.WithLayout(Broadcast(values.layout, SelectedShape(x, mask)));
  ExpandOnHost(graph, mask.marks, *rows,
               AsPlainArray(graph, WithPlainBools(graph, all), x.dtype, &x));
  return true;
}

Tensor PositionsOf(Graph& graph, const Marks& marks, int64_t count) {
  Tensor positions = graph.Temporary(graph.device().DefaultInteger(), {{count}, {1}});
  const auto list = HasHostScatters(graph.device()) ? ListPositionsOnHost : ListPositionsInKernels;
  if (count > 0) list(graph, marks, positions);
  return positions;
}

std::vector<Tensor> Unravel(Graph& graph, const Tensor& positions, DimSpan shape) {
  const DType dtype = positions.dtype;
  const DType natural = UnsignedOfBits(Bits(IndexTypeFor(ElementCount(shape))));
  std::vector<Tensor> indices(shape.size());
  Tensor rest = positions;
  for (size_t axis = shape.size(); axis-- > 1;) {
    const Scalar extent = shape[axis];
    const Tensor outer =
        Compute(graph, dtype, natural, {rest, extent}, [](E x) { return x[0] / x[1]; }, 20);
    indices[axis] = Compute(graph, dtype, dtype, {rest, outer, extent},
                            [](E x) { return x[0] - (x[1] * x[2]); });
    rest = outer;
  }
  if (!shape.empty()) indices[0] = rest;
  return indices;
}

Tensor RunEdges(Graph& graph, const Tensor& sorted) {
  const int64_t length = sorted.layout.count();
  Tensor edges = Filled(graph, {length + 1}, DType::kBool, true);
  if (length < 2) return edges;
  const DType type = sorted.dtype == DType::kBool ? DType::kUint32 : sorted.dtype;
  graph.Assign(Sliced(edges, 0, 1, length),
               Compute(graph, DType::kBool, type,
                       {Sliced(sorted, 0, 0, length - 1), Sliced(sorted, 0, 1, length)},
                       [](E x) { return x[0] != x[1]; }));
  return edges;
}

}  // namespace sw
