// Convolution and pooling: products and reductions over a view of an array's sliding windows.
// Fusion turns the padding into guarded loads, so the windows are never stored, and a padded array
// only for some depthwise convolutions on the CPU.
//
// The spatial axes are the last ones. All sizes have been checked by the caller.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw {

// How windows slide along one axis. Window i takes the elements i * stride + tap * dilation -
// before.
struct Slide {
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t count;  // of windows

  int64_t span() const { return ((taps - 1) * dilation) + 1; }
  bool operator==(const Slide&) const = default;
};
using Slides = absl::InlinedVector<Slide, 3>;

// Of a convolution's or a pooling's result with so many channels.
Layout LayoutOfConvolution(const Tensor& x, int64_t channels, const Slides& slides, DType dtype);

// Of x, (batch, channels, ...), with w, (filters, channels / groups, ...). It does not flip the
// taps. The result is (batch, filters, ...), with its channels innermost if those of x are.
Tensor Convolve(Graph& graph, const Tensor& x, const Tensor& w, const Slides& slides,
                int64_t groups, DType dtype);
// The adjoint of that, in which each element of x adds to a window of the result. w is (channels,
// filters / groups, ...), and a slide's count is the result's extent.
Tensor ConvolveTransposed(Graph& graph, const Tensor& x, const Tensor& w, const Slides& slides,
                          int64_t groups, DType dtype);

// Reduces each window to `dtype`. Elements outside x are `fill`.
Tensor Pool(Graph& graph, const Tensor& x, const Slides& slides, const Scalar& fill,
            Reduction reduction, DType dtype);

}  // namespace sw
