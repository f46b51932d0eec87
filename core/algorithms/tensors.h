// Short forms for the graph nodes that algorithms use all the time.
#pragma once

#include <initializer_list>

#include "core/compiler/graph/graph.h"

namespace sw {

// Graph::Map, for inputs written in braces.
inline Tensor Compute(Graph& graph, DType dtype, std::initializer_list<Input> inputs,
                      ElementFunction function, int cost = 1) {
  return graph.Map(dtype, {inputs.begin(), inputs.size()}, function, cost);
}
// The same, where all operands are converted to `as`. They must fit it.
Tensor Compute(Graph& graph, DType dtype, DType as, std::initializer_list<Operand> operands,
               ElementFunction function, int cost = 1);

// A new array with a number, or another array, repeated throughout.
Tensor Filled(Graph& graph, const Operand& value, DType dtype, Layout dense_layout);
// The same in row-major order. Fails if the shape is invalid.
Tensor Filled(Graph& graph, const Dims& shape, DType dtype, const Scalar& value);

// Views where the strides allow, and otherwise copies.
Tensor Reshaped(Graph& graph, const Tensor& x, const Dims& shape);
Tensor Flattened(Graph& graph, const Tensor& x);
// Returns the tensor in the dtype and dense layout, and copies it only if either differs.
Tensor AsResult(Graph& graph, const Tensor& tensor, DType dtype, const Layout& layout);

// The elements in row-major order from the start of aligned storage, so that a host routine can
// take them as a plain pointer. It is x itself if that will do and cannot overlap `written`.
Tensor AsPlainArray(Graph& graph, const Tensor& x, DType dtype, const Tensor* written = nullptr);
// For a routine that copies bytes. A true from outside may be any byte but 0, and becomes 1.
Tensor WithPlainBools(Graph& graph, const Tensor& x);
// A view whose rows are the axes from `split` on, if the strides allow one with no gaps in a row.
std::optional<Tensor> TryAsRows(const Tensor& x, size_t split);

// A view with a new axis of extent 1 at this place.
Tensor WithNewAxis(Tensor x, size_t axis);
// A view in which an axis has become two, of which the second has `inner` elements.
Tensor WithSplitAxis(Tensor x, size_t axis, int64_t inner);
// A view that undoes broadcasting: each axis that repeats one element has extent 1.
Tensor WithoutRepeats(Tensor x);
// A view of the elements from `start` up to `stop` along an axis.
Tensor Sliced(const Tensor& x, int axis, int64_t start, int64_t stop);
// A view that runs along an axis in the same or in the reverse order.
Tensor Oriented(Tensor x, int axis, bool is_reversed);
// From each line along an axis, the elements at its positions, which are known to be in range.
Tensor TakeAlong(Graph& graph, const Tensor& x, const Tensor& positions, int axis);
// Like TakeAlong, but with one vector of positions for all lines.
Tensor Pick(Graph& graph, const Tensor& x, const Tensor& positions, int axis = 0);

}  // namespace sw
