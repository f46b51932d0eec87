#include "core/algorithms/select/compaction.h"

#include "core/algorithms/scan/scan.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/device/traits.h"

namespace sw {

Marks Mark(Graph& graph, const Tensor& x) {
  // A copy, so that the flags agree with their count whatever happens to x between the steps.
  const Tensor flags = Flattened(graph, Compute(graph, DType::kBool, DType::kBool, {x}, nullptr));
  return {flags, Scan(graph, flags, 0, ir::Op::kAdd, IndexTypeFor(flags.layout.count()))};
}

Tensor CountOf(Graph& graph, const Marks& marks) {
  const DType dtype = graph.device().DefaultInteger();
  const int64_t length = marks.flags.layout.count();
  if (length == 0) return Filled(graph, {1}, dtype, false);
  return Compute(graph, dtype, dtype, {Sliced(marks.running, 0, length - 1, length)}, nullptr);
}

Tensor PositionsOf(Graph& graph, const Marks& marks, int64_t count) {
  Tensor positions = graph.Temporary(graph.device().DefaultInteger(), {{count}, {1}});
  const int64_t length = marks.flags.layout.count();
  const DType type = marks.running.dtype;
  const Tensor ranks =
      Compute(graph, type, type, {marks.running}, [](E x) { return x[0] - x[0].Like(1); });
  if (count > 0) {
    graph.Scatter(positions.WithLayout({{length}, {0}}), ranks,
                  {graph.Iota(length), positions.dtype}, marks.flags);
  }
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
