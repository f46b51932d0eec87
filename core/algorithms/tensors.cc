#include "core/algorithms/tensors.h"

#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw {

Tensor Compute(Graph& graph, DType dtype, DType as, std::initializer_list<Operand> operands,
               ElementFunction function, int cost) {
  std::vector<Input> inputs;
  inputs.reserve(operands.size());
  for (const Operand& operand : operands) inputs.push_back({operand, as});
  return graph.Map(dtype, inputs, function, cost);
}

Tensor Filled(Graph& graph, const Operand& value, DType dtype, Layout dense_layout) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) CheckConvertible(tensor->dtype, dtype);
  return graph.Copy(Materialize(graph, value, dtype), std::move(dense_layout));
}

Tensor Filled(Graph& graph, const Dims& shape, DType dtype, const Scalar& value) {
  CheckShape(shape, ItemSize(dtype));
  return Filled(graph, Operand(value), dtype, Layout::RowMajor(shape));
}

Tensor Reshaped(Graph& graph, const Tensor& x, const Dims& shape) {
  const Tensor source =
      TryReshape(x.layout, shape) ? x : graph.Copy(x, Layout::RowMajor(x.shape()));
  return source.WithLayout(Reshape(source.layout, shape));
}

Tensor Flattened(Graph& graph, const Tensor& x) { return Reshaped(graph, x, {x.layout.count()}); }

Tensor AsResult(Graph& graph, const Tensor& tensor, DType dtype, const Layout& layout) {
  if (tensor.dtype == dtype && tensor.layout == layout) return tensor;
  return graph.Copy(Converted(graph, tensor, dtype), layout);
}

Tensor AsPlainArray(Graph& graph, const Tensor& x, DType dtype, const Tensor* written) {
  if (x.dtype == dtype && x.layout.offset == 0 && IsRowMajor(x.layout) &&
      graph.storages()[x.storage].is_aligned &&
      (written == nullptr || !graph.Overlap(x.storage, written->storage))) {
    return x;
  }
  return graph.Copy(Converted(graph, x, dtype), Layout::RowMajor(x.shape()));
}

Tensor WithPlainBools(Graph& graph, const Tensor& x) {
  return x.dtype == DType::kBool ? Compute(graph, x.dtype, x.dtype, {x}, nullptr) : x;
}

std::optional<Tensor> TryAsRows(const Tensor& x, size_t split) {
  const DimSpan shape = x.shape();
  const Dims matrix = {ElementCount(shape.first(split)), ElementCount(shape.subspan(split))};
  const std::optional<Layout> rows = TryReshape(x.layout, matrix);
  if (!rows || (matrix[1] > 1 && rows->strides[1] != 1)) return std::nullopt;
  return x.WithLayout(*rows);
}

Tensor WithNewAxis(Tensor x, size_t axis) {
  x.layout.shape.insert(x.layout.shape.begin() + axis, 1);
  x.layout.strides.insert(x.layout.strides.begin() + axis, 0);
  return x;
}

Tensor WithSplitAxis(Tensor x, size_t axis, int64_t inner) {
  const int64_t outer = x.shape()[axis] / inner;
  x = WithNewAxis(std::move(x), axis);
  x.layout.shape[axis] = outer;
  x.layout.shape[axis + 1] = inner;
  if (outer > 1) x.layout.strides[axis] = x.layout.strides[axis + 1] * inner;
  return x;
}

Tensor WithoutRepeats(Tensor x) {
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    if (x.layout.strides[axis] == 0) x.layout.shape[axis] = std::min<int64_t>(x.shape()[axis], 1);
  }
  return x;
}

Tensor Sliced(const Tensor& x, int axis, int64_t start, int64_t stop) {
  return x.WithLayout(Slice(x.layout, axis, start, stop, 1));
}

Tensor Oriented(Tensor x, int axis, bool is_reversed) {
  if (is_reversed && x.shape()[axis] > 1) {
    x.layout.offset += (x.shape()[axis] - 1) * x.layout.strides[axis];
    x.layout.strides[axis] *= -1;
  }
  return x;
}

Tensor TakeAlong(Graph& graph, const Tensor& x, const Tensor& positions, int axis) {
  const DType type = graph.device().DefaultInteger();
  const Tensor offsets = Compute(graph, type, type, {positions, x.layout.strides[axis]},
                                 [](E v) { return v[0] * v[1]; });
  Tensor firsts = x;
  firsts.layout.shape[axis] = 1;
  return graph.Gather(firsts, offsets);
}

Tensor Pick(Graph& graph, const Tensor& x, const Tensor& positions, int axis) {
  Dims shape(x.layout.rank(), 1);
  shape[axis] = positions.shape()[0];
  return TakeAlong(graph, x, Reshaped(graph, positions, shape), axis);
}

}  // namespace sw
