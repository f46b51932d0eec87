#include "core/algorithms/tensors.h"

#include "core/device/traits.h"

namespace sw {

Tensor Compute(Graph& graph, DType dtype, DType as, std::initializer_list<Operand> operands,
               ElementFunction function, int cost) {
  std::vector<Input> inputs;
  inputs.reserve(operands.size());
  for (const Operand& operand : operands) inputs.push_back({operand, as});
  return graph.Map(dtype, inputs, function, cost);
}

Tensor Filled(Graph& graph, const Dims& shape, DType dtype, const Scalar& value) {
  CheckShape(shape, ItemSize(dtype));
  return graph.Copy(Compute(graph, dtype, dtype, {value}, nullptr), Layout::RowMajor(shape));
}

Tensor Reshaped(Graph& graph, const Tensor& x, const Dims& shape) {
  const Tensor source =
      TryReshape(x.layout, shape) ? x : graph.Copy(x, Layout::RowMajor(x.shape()));
  return source.WithLayout(Reshape(source.layout, shape));
}

Tensor Flattened(Graph& graph, const Tensor& x) { return Reshaped(graph, x, {x.layout.count()}); }

Tensor Sliced(const Tensor& x, int axis, int64_t start, int64_t stop) {
  return x.WithLayout(Slice(x.layout, axis, start, stop, 1));
}

Tensor Pick(Graph& graph, const Tensor& x, const Tensor& positions, int axis) {
  const DType type = graph.device().DefaultInteger();
  Tensor source = x;
  const int64_t stride = std::exchange(source.layout.strides[axis], 0);
  source.layout.shape[axis] = positions.shape()[0];
  const Tensor offsets =
      Compute(graph, type, type, {positions, stride}, [](E v) { return v[0] * v[1]; });
  Dims shape(x.layout.rank(), 1);
  shape[axis] = positions.shape()[0];
  return graph.Gather(source, Reshaped(graph, offsets, shape));
}

}  // namespace sw
