// Gathers on the CPU as plain copies of elements or rows. A kernel takes a vector gather for each
// element of a short row, which costs several times as much.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// NumPy's take along an axis, flattened; or with `for_each_line`, take_along_axis, for which the
// indices have x's extents before the axis and it is x's last. Negative indices count from the end,
// and one that is out of range chooses the last. The result is row-major in the given shape.
//
// Declines if the device or the strides do not suit, or the result is empty. Within a fused
// function it also leaves single elements, long rows and small results to a kernel, which need not
// store them.
std::optional<Tensor> TryGatherOnHost(Graph& graph, const Tensor& x, size_t axis,
                                      const Tensor& indices, bool for_each_line, const Dims& shape,
                                      bool is_fused);

// For each position below `count`, how many of the `ends` are up to it. These ascend to `count`,
// and are int64 like the result. Neither vector is empty.
Tensor RunOfEachOnHost(Graph& graph, const Tensor& ends, int64_t count);

}  // namespace sw
