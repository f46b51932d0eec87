// Offers Fourier transforms, convolutions and attention to the driver. Each function gives what the
// core's own algorithm would, in the same layout, or nothing if the op is declined.
#pragma once

#include "core/algorithms/attention/attention.h"
#include "core/algorithms/fft/fft.h"
#include "core/algorithms/product/windows.h"

namespace sw::offload {

// As fft::Transformed, over distinct axes with these lengths. Only the last has a real transform,
// and that to real numbers must be alone.
std::optional<Tensor> TryFourier(Graph& graph, const Tensor& given, DimSpan axes, DimSpan lengths,
                                 fft::Kind kind, double scale);

std::optional<Tensor> TryConvolve(Graph& graph, const Tensor& x, const Tensor& w,
                                  const Slides& slides, int64_t groups, DType dtype);

std::optional<Tensor> TryAttend(Graph& graph, const Attention& attention,
                                const Layout& dense_layout);

}  // namespace sw::offload
